"""Real folders from earlier releases still give what they gave. See `stored/README.md`."""

import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from chunker import Document, Reader
from chunker.encoder.module import SpanEncoder
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import Settings, load_lexicon
from chunker.reader import find_model
from chunker.text import tokens
from chunker_agents.joint_model import head_of
from chunker_agents.recipes import load_recipe
from chunker_agents.training import train
from chunker_knowledge.base import KnowledgeBase
from chunker_knowledge.lookup import lookup
from tests.agents.test_resuming import watch_checkpoints

STORED = Path(__file__).parent / "stored"
COQA = {"steps": 6, "checkpoint_steps": 2, "warm_up_share": 0.5, "batch": 2, "frozen_layers": 0}


@pytest.mark.parametrize("name", ["model-1", "model-2", "model-2-joint", "model-3"])
def test_a_model_reads_and_answers_as_it_did(name, monkeypatch):
    monkeypatch.setattr(tokens, "NUMBER", re.compile("(?!)"))  # Answers could then cut a number.
    folder, lines = STORED / name, (STORED / "questions.jsonl").read_text().splitlines()
    navigator = NavigatorModules.load(folder).live(Settings.load(folder), load_lexicon(folder))
    reader = Reader(head_of(SpanEncoder(find_model(folder)[0]), "cpu"), navigator)
    text = "\n\n".join(json.loads(line)["document"] for line in lines)
    # Those releases saw no blocks in a text.
    for question, was in json.loads((STORED / f"{name}.json").read_text()).items():
        result = reader.ask(question, Document(text, stated_blocks=()), effort="thorough")
        assert [[step.start, step.end, step.action] for step in result.trail] == was["trail"]
        assert [a.score for a in result.answers] == pytest.approx(was["scores"], abs=1e-4)
        if was["scores"][0] > was["scores"][1] + 1e-4:  # Rounding decides between equals.
            assert [result.answers[0].start, result.answers[0].end] == was["answers"][0]


def test_a_knowledge_folder_gives_the_concepts_that_it_did():
    found = lookup(KnowledgeBase.load(STORED / "knowledge-1"), "a ferry to New York", 5)
    was = json.loads((STORED / "knowledge-1.json").read_text())
    assert json.loads(json.dumps(list(map(asdict, found)))) == was


@pytest.mark.parametrize(
    ("name", "settings", "remaining"),
    [
        ("policy", {"steps": 400, "evaluations": 4, "agent": "reinforce"}, 2),
        ("coqa", COQA | {"mixed_precision": False}, 3),
    ],
)
def test_an_unfinished_run_resumes(name, settings, remaining, tmp_path, monkeypatch):
    out = shutil.copytree(STORED / f"checkpoint-1-{name}", tmp_path / "out")
    monkeypatch.chdir(STORED)
    written = watch_checkpoints(monkeypatch)
    train(*load_recipe(name, {"model": "model-2", **settings}), [Path("questions.jsonl")], out)
    assert (len(written), written[-1] >= settings["steps"]) == (remaining, True)
    assert Settings.load(out).record["recipe"]["name"] == name
