import doctest
from pathlib import Path

import pytest

import chunker.reader

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if ">>>" in page.read_text()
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
