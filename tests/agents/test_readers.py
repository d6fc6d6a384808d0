"""The multi-task, hierarchical, syntax-graph and pointer readers, on a tiny random encoder."""

import json
import random
from importlib.util import find_spec

import numpy as np
import pytest
import torch

from chunker import InputError, Reader
from chunker.data.dataset import Dataset, load_examples
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepare import open_inputs
from chunker.encoder.protocol import padded
from chunker.encoder.torch_encoder import TorchEncoder
from chunker.evaluation import score_reader
from chunker.keywords.question import Question
from chunker.navigator.navigator import DEFAULT
from chunker.text.index import Index, Piece
from chunker_agents.joint_recipe import Job
from chunker_agents.joint_step import Learner
from chunker_agents.pointer_start import read_vectors
from chunker_agents.recipes import load_recipe
from chunker_agents.training import train
from tests.data_files import save_json

RECIPES = ("multitask", "hierarchical", "syntax-graph", "pointer")


def two_hops(number):
    """The first link names a letter, and the section of that title has the needle."""
    rng = random.Random(number)
    titles = rng.sample("BCDFGHJK", 6)
    hay = " ".join(["The", *["hay"] * 9]) + ". "
    context = [[title, [hay, hay]] for title in titles]
    first, second = rng.sample(range(6), 2)
    context[first][1][0] = f"The x is {titles[second]} hay. "
    context[second][1][1] = "The hay needle hay. "
    facts = [[titles[first], 0], [titles[second], 1]]
    question = "Where is the x?"
    return {"_id": str(number), "question": question, "context": context} | {
        "answer": "needle",
        "supporting_facts": facts,
    }


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    return save_json(tmp_path_factory.mktemp("hops") / "data.json", list(map(two_hops, range(12))))


@pytest.fixture(scope="module", params=RECIPES)
def trained(request, tiny_checkpoint, questions, tmp_path_factory):
    if request.param in ("multitask", "syntax-graph") and not find_spec("en_core_web_sm"):
        pytest.skip("spaCy's en_core_web_sm is not installed")
    settings = {"model": str(tiny_checkpoint), "steps": 50, "length": 112, "frozen_layers": 0}
    settings |= {"batch": 4, "warm_up_stride": 16, "warm_up_share": 0.96, "evaluations": 1}
    settings |= {"learning_rate": 1e-2, "head_learning_rate": 5e-3, "mixed_precision": False}
    out = tmp_path_factory.mktemp(request.param)
    train(*load_recipe(request.param, settings), [questions], out)
    return out


def test_each_reader_overfits_a_tiny_set(trained, questions):
    reader = Reader.load(trained)
    figures = score_reader(reader, Dataset(questions), "full")
    assert figures["f1"] == 1
    assert figures["sp_f1"] > 0.9 or not reader.loop.head.extras.heads.evidence


def test_stored_exported_and_padded_reads_all_agree(trained, questions):
    module = SpanEncoder(find_checkpoint(str(trained / "encoder")))
    inputs, example = open_inputs(module), load_examples(questions)[0]
    index = Index(example.texts, inputs.tokenizer)
    windows = {"Where?": (Piece(0, 3, 20),), example.question: (Piece(0, 0, 9), Piece(0, 30, 99))}
    given = [
        inputs.of_window(Question.parse(asked, index, inputs.tokenizer), index, window)
        for asked, window in windows.items()
    ]
    head, encoder = Reader.load(trained).loop.head, TorchEncoder(module, "cpu", "fp32")
    assert (head.folder / "encoder.onnx").exists()
    for one, together, exported in zip(
        given, encoder.read(given), head.encoder.read(given), strict=True
    ):
        (alone,) = encoder.read([one])
        for own, batched, int8 in zip(alone, together, exported, strict=True):
            np.testing.assert_allclose(batched[: len(own)], own, atol=1e-3)
            np.testing.assert_allclose(int8, own, atol=0.05 * np.abs(own).max() + 0.1)
    halved = TorchEncoder(module, "cpu", "fp16").read(given)[-1]  # As on a GPU.
    np.testing.assert_allclose(halved.spans, alone.spans, atol=0.3)


def test_evidence_is_followed_joined_and_given_with_offsets(trained, questions):
    reader, example = Reader.load(trained), load_examples(questions)[1]
    result, (text,) = reader.ask(example.question, example.texts, effort="thorough"), example.texts
    actions, evidence = [step.action for step in result.trail], result.answers[0].evidence
    if not reader.loop.head.extras.heads.evidence:
        assert (evidence, {"hop", "join"} & set(actions)) == ((), set())
        return
    assert (actions[:2], actions[-1]) == (["start", "hop"], "join")
    assert result.reads == actions.index("join") + 1
    facts = sorted(example.sentences[fact] for fact in example.facts)
    assert [(e.start, e.text) for e in evidence] == [(a, text[a:b].strip()) for _, a, b in facts]


def test_the_two_encoders_are_one_until_the_second_stage(tiny_checkpoint, questions):
    settings = {"steps": 10, "warm_up_share": 1, "stage_one_share": 0.2, "frozen_layers": 0}
    _, recipe = load_recipe("hierarchical", settings | {"answer_weight": 0})
    model = Job(recipe, find_checkpoint(str(tiny_checkpoint)), DEFAULT, "test").model()
    learner, (main, sketchy) = Learner(recipe, model, torch.device("cpu")), model.encoder.bodies
    tables = [body.get_input_embeddings().weight for body in (main, sketchy)]
    for _ in range(2):
        learner.step(load_examples(questions)[:2])
    assert [bool(table.grad.any()) for table in tables] == [True, False]
    model.begin_step(2, recipe)
    assert torch.equal(*tables)
    learner.step(load_examples(questions)[:2])
    assert tables[1].grad.any()


def test_a_head_that_is_off_is_not_built_and_needs_no_parse(tiny_checkpoint):
    off = {"heads.element_hops": 0, "heads.rcnn": False, "heads.self_attention": False}
    _, recipe = load_recipe("multitask", off | {"heads.evidence": False})
    model = Job(recipe, find_checkpoint(str(tiny_checkpoint)), DEFAULT, "test").model()
    assert [name for name, _ in model.encoder.heads.named_children()] == ["to_vector"]
    assert "notes" not in padded([model.inputs.of_texts("Where?", "hay")])


def test_a_pointer_reads_with_a_file_of_word_vectors(questions, tiny_checkpoint, tmp_path):
    rows = [f"{word} {n} {n % 2} -1" for n, word in enumerate(["the", "hay", "needle", ". . ."])]
    (file := tmp_path / "glove.txt").write_text("\r\n".join(rows))
    settings = {"model": str(tiny_checkpoint), "pointer.vectors": str(file), "steps": 2, "batch": 2}
    train(*load_recipe("pointer", settings), [questions], out := tmp_path / "model")
    assert json.loads((out / "encoder" / "config.json").read_text())["vector_size"] == 3
    module = SpanEncoder(find_checkpoint(str(out / "encoder")))
    assert open_inputs(module).tokenizer.encode("The Needle, hay")[0].tolist() == [4, 6, 1, 5]
    table = module.embedding_table()
    assert table[6, 0] - table[5, 0] == pytest.approx(table[5, 0] - table[4, 0])  # It is frozen.
    file.write_text("the 1 2 3\nhay 1 2\n")
    with pytest.raises(InputError, match="line 2: this is not a word and 3 numbers"):
        read_vectors(file, 10)
