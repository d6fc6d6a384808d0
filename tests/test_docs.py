import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

import chunker.drop_in.pipeline
import chunker.reader
from chunker_agents.recipes import load_recipe
from chunker_cli.main import app
from tests.scripts import running

ROOT = Path(__file__).parent.parent
DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in DOCS if ">>>" in page.read_text()]
COMMANDS = [
    shlex.split(line, comments=True)
    for page in DOCS
    for line in re.findall(r"(?m)^[$ ]*chunker (.*)", page.read_text().replace("\\\n", ""))
]
MODULES = [chunker.reader.__file__, chunker.drop_in.pipeline.__file__]


@pytest.mark.parametrize("page", [*PAGES, *map(Path, MODULES)], ids=lambda p: p.name)
def test_examples_run_as_written(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = page.read_text().replace("```", "").replace('"""', "")
    names = dict(vars(chunker)) if page.suffix == ".py" else {}
    example = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > 0
    assert failed == 0


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize(
    "words", [c for c in COMMANDS if "examples/" in " ".join(c)], ids=lambda words: words[0]
)
def test_commands_on_the_examples_run_as_written(words, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    process = running.chunker(*words, typed="Who was the foreman?\n")
    assert process.returncode == 0, process.stderr
    assert process.stdout


def test_the_other_commands_name_options_and_settings_that_exist():
    for words in COMMANDS:
        command = typer.main.get_command(app).commands[words[0]]
        command = command.commands[words[1]] if words[0] == "knowledge" else command
        known = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, words
        if words[0] == "train":
            load_recipe(words[1], dict(word.split("=") for word in words if "=" in word))


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower()) if anchor else [""]
        assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}, path
