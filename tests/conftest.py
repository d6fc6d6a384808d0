import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

from chunker import Reader
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker_agents.knowledge_building import build_knowledge
from tests import clusters, toys

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests prepare models from nothing, and leave the user's cache alone."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHUNKER_CACHE", str(shared / "cache"))
        yield


@pytest.fixture(scope="session")
def reader():
    """The real default checkpoint, with the shipped navigator."""
    return Reader.load(device="cpu")


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    return toys.save_tiny_bert(tmp_path_factory.mktemp("tiny-bert"))


@pytest.fixture(scope="session")
def tiny_head(tiny_checkpoint):
    return AnswerHead.load(find_checkpoint(str(tiny_checkpoint)), Hardware.choose("cpu"))


@pytest.fixture(scope="session", params=["byte-level", "wordpiece"])
def tokenizer(request):
    if request.param == "wordpiece":
        return request.getfixturevalue("tiny_head").tokenizer
    return request.getfixturevalue("reader").loop.head.tokenizer


@pytest.fixture(scope="session")
def lighthouse():
    return Path(__file__).parent.parent / "examples" / "lighthouse.md"


@pytest.fixture(scope="session")
def four_questions(tmp_path_factory, lighthouse):
    """A file in SQuAD layout about the example document."""
    text = lighthouse.read_text()
    answers = {
        "Who was the foreman of the masons?": "Ewan Garrioch",
        "When was the lamp first lit?": "1 February 1845",
        "Who was the longest-serving keeper?": "Magnus Isbister",
        "How high is the tower?": "138 feet",
    }
    qas = [
        {"id": str(n), "question": q, "answers": [{"text": a, "answer_start": text.index(a)}]}
        for n, (q, a) in enumerate(answers.items())
    ]
    file = tmp_path_factory.mktemp("data") / "four.json"
    file.write_text(json.dumps({"data": [{"paragraphs": [{"context": text, "qas": qas}]}]}))
    return file


@pytest.fixture(scope="session")
def small_knowledge(tmp_path_factory):
    """A knowledge folder about a few cities, rivers and boats."""
    folder = tmp_path_factory.mktemp("knowledge")
    (folder / "places.ttl").write_text(toys.PLACES)
    build_knowledge([str(folder / "places.ttl")], folder / "base", 1, 0.9, 0)
    return folder / "base"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with clusters.two_nodes(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CHUNKER_DATA"):
        pytest.skip("CHUNKER_DATA does not name the data folder")
    return Path(os.environ["CHUNKER_DATA"])
