"""Joint training, on a tiny random encoder."""

import json
import random
import shutil
from itertools import product

import numpy as np
import pytest
import torch
import transformers

from chunker import Document, InputError, Reader
from chunker.data.dataset import Dataset
from chunker.data.examples import Example
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.labels import Extras
from chunker.evaluation import predict
from chunker.navigator.navigator import DEFAULT, Navigator
from chunker.reading.assessment import assess
from chunker.text.index import Piece
from chunker_agents.answer_loss import Reading, answer_loss
from chunker_agents.joint_losses import MicroBatch
from chunker_agents.joint_recipe import Job
from chunker_agents.joint_step import Learner
from chunker_agents.recipes import load_recipe
from chunker_agents.training import train
from chunker_envs.tasks import Task, make_tasks
from tests import toys
from tests.data_files import QUAC, save_json
from tests.toys import haystack, needle_loop


def learner(checkpoint, **settings):
    given = {"length": 128, "frozen_layers": 0, "mixed_precision": False, **settings}
    _, recipe = load_recipe("coqa", given)
    job = Job(recipe, find_checkpoint(str(checkpoint)), DEFAULT, "test")
    return recipe, Learner(recipe, job.model(), torch.device("cpu"))


def toy_conversations():
    """A story has a needle or none, and ends in x or y, which decides the yes or no."""
    rng, stories = random.Random(0), []
    for number, has_needle, mark in product(range(12), (True, False), "xy"):
        words = [*rng.choices(["hay", "the"], k=10 + number), mark]
        words[rng.randrange(10)] = "needle" if has_needle else "hay"
        story = " ".join(words)
        at = story.find("needle")
        turns = {
            "Where?": ("needle", at, at + 6) if has_needle else ("unknown", -1, -1),
            "Is it?": ("yes" if mark == "x" else "no", len(story) - 1, len(story)),
        }
        for question, (text, start, end) in turns.items():
            answer = {"input_text": text, "span_start": start, "span_end": end}
            stories.append({"story": story, "questions": [question], "answers": [answer]})
    return stories


@pytest.fixture(scope="module")
def coqa_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coqa")
    headless = toys.save_tiny_bert(folder / "bert", transformers.BertModel)
    settings = {"model": str(headless), "steps": 200, "length": 128, "frozen_layers": 0}
    settings |= {"learning_rate": 5e-3, "head_learning_rate": 5e-3, "micro_batch": 8}
    data = save_json(folder / "data.json", toy_conversations())
    train(*load_recipe("coqa", settings | {"checkpoint_steps": 100}), [data], folder / "model")
    return folder / "model"


def test_coqa_learns_spans_yes_no_and_unknown(coqa_model):
    reader, hay = Reader.load(coqa_model), "hay the hay hay the the hay the hay hay"
    found = reader.ask("Where?", f"the hay needle {hay} y").answer
    assert (found.kind, found.text, found.start) == ("span", "needle", 8)
    assert reader.ask("Where?", f"the hay {hay} y").answer is None
    for mark, kind in [("x", "yes"), ("y", "no")]:
        result = reader.ask("Is it?", text := f"the hay {hay} {mark}")
        assert [answer.kind for answer in result.answers] == [kind]
        assert (result.answer.text, text[result.answer.start : result.answer.end]) == (kind, mark)


def test_the_folder_holds_no_pickle_and_its_best_evaluation(coqa_model):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    files = [f for f in coqa_model.rglob("*") if f.is_file() and f.parent.name != "curves"]
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    curves = EventAccumulator(str(coqa_model / "curves")).Reload()
    assert [len(curves.Scalars(f"loss/{name}")) for name in ("answer", "value")] == [200, 30]
    best = json.loads((coqa_model / "chunker.json").read_text())["record"]["held_out"]["f1"]
    assert best == pytest.approx(max(point.value for point in curves.Scalars("held_out/f1")))


def test_a_bound_navigator_refuses_another_encoder(coqa_model, tiny_head):
    with pytest.raises(InputError, match="its own encoder"):
        Reader(tiny_head, Navigator.load(coqa_model))


def test_quac_learns_its_two_labels(tiny_checkpoint, tmp_path):
    settings = {"model": str(tiny_checkpoint), "steps": 30, "head_learning_rate": 3e-2, "batch": 2}
    data = save_json(tmp_path / "data.json", QUAC)
    twin = tmp_path / "twin.json"
    twin.write_text(data.read_text().replace("C_1", "C_2"))  # One of the two is held out.
    train(*load_recipe("quac", settings | {"frozen_layers": 0}), [data, twin], tmp_path / "model")
    for example, prediction in predict(toys.unexported_reader(tmp_path / "model"), Dataset(data)):
        assert prediction.tags == example.tags


@pytest.mark.parametrize("actions", ["skim", "strides"])
def test_each_loss_reaches_the_encoder(tiny_checkpoint, actions):
    recipe, learning = learner(tiny_checkpoint, actions=actions, warm_up_share=0)
    examples = [haystack(place, 200) for place in (20, 90, 150, 180)]
    learning.step(examples)  # The weights that read the chunk vector start at zero.
    batch = MicroBatch(examples, learning.model, learning.head, None, np.random.default_rng(0))
    table = learning.model.encoder.model.get_input_embeddings().weight
    losses = batch.joint_losses(recipe)
    assert losses.keys() == {"answer", "value", "policy"}
    for loss in losses.values():
        assert torch.autograd.grad(loss, table, retain_graph=True)[0].abs().sum() > 0


def test_accumulated_and_mixed_precision_steps_agree_with_a_plain_one(tiny_checkpoint):
    def gradient(**settings):
        _, learning = learner(tiny_checkpoint, warm_up_misses=0, **settings)
        for module in learning.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        learning.step([haystack(place, 40 + place) for place in (2, 9, 15, 20)])
        return learning.model.encoder.model.qa_outputs.weight.grad

    plain, mixed = gradient(micro_batch=4), gradient(micro_batch=4, mixed_precision=True)
    torch.testing.assert_close(gradient(micro_batch=1), plain)
    assert 0 < (mixed - plain).norm() < 0.05 * plain.norm()


def test_the_answer_loss_on_worked_examples(tiny_head):
    loop, text = needle_loop(tiny_head), "hay needle hay needle hay hay hay hay"

    def loss(offsets, *ranges, answer="needle"):
        task = Task.of(Example("", "Where?", (Document(text),), (answer,), offsets), loop)
        unsure = {(Piece(0, a, b),): Reading(torch.zeros(1 + b - a, 2), None) for a, b in ranges}
        readings = {window: r._replace(extras=torch.zeros(0)) for window, r in unsure.items()}
        return answer_loss(task, readings, Extras()).item()

    # Each window has four tokens and "no answer", so an unsure encoder gives a span 1 in 25.
    assert loss(((0, 4, 10),), (0, 4)) == pytest.approx(np.log(25) / 2)
    assert loss(None, (0, 4)) == pytest.approx(np.log(25 / 2) / 2)  # Both occurrences count.
    assert loss(None, (4, 8)) == pytest.approx(np.log(25) / 2)
    assert loss(None, (2, 6), answer="needle hay needle") == 0


@pytest.mark.parametrize(("frozen", "trains"), [(3, True), (4, False)])
def test_alberts_shared_layer_is_frozen_only_with_all_its_uses(
    tiny_checkpoint, tmp_path, frozen, trains
):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "albert")
    sizes = {"hidden_size": 16, "embedding_size": 8, "intermediate_size": 16, "vocab_size": 200}
    config = transformers.AlbertConfig(num_hidden_layers=4, num_attention_heads=1, **sizes)
    transformers.AlbertForQuestionAnswering(config).save_pretrained(folder)
    albert = learner(folder, frozen_layers=frozen)[1].model.encoder.model.albert
    assert {w.requires_grad for w in albert.encoder.albert_layer_groups.parameters()} == {trains}
    assert not albert.embeddings.word_embeddings.weight.requires_grad


def test_a_hierarchical_reader_continues_with_both_its_encoders(tiny_checkpoint, tmp_path):
    heads = {"heads.evidence": True, "heads.sketchy": True}
    first = learner(tiny_checkpoint, **heads)[1].model.encoder
    first.sketchy.embeddings.LayerNorm.bias.data.fill_(0.5)
    first.save(tmp_path)
    recipe, second = learner(tmp_path, **heads)
    second.model.begin_step(recipe.stage_one_steps, recipe)
    assert set(second.model.encoder.sketchy.embeddings.LayerNorm.bias.tolist()) == {0.5}


def test_the_anchor_keeps_the_value_network_from_growing_sure(tiny_checkpoint):
    def drift(anchor):
        _, learning = learner(tiny_checkpoint, anchor=anchor, warm_up_misses=0)
        examples = [haystack(place, 200) for place in (20, 90, 150, 180)]
        torch.manual_seed(0)
        (case,) = make_tasks(examples[:1], loop := learning.model.loop(learning.head))
        reads = loop.read([(case.search, (case.search.region(0),))])
        (before,) = assess(loop.navigator.value, [(case.search, reads)])
        for _ in range(30):
            learning.step(examples)
        (after,) = assess(loop.navigator.value, [(case.search, reads)])
        return np.abs(after.state - before.state).sum()

    assert drift(anchor=1) < drift(anchor=0) / 2
