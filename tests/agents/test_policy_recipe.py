import json
import random
import shutil
from statistics import fmean

import pytest
import torch
from safetensors.numpy import load_file

from agents.corpus import Corpus
from agents.policy_recipe import PolicyRecipe, train_policy
from agents.value_training import calibrate, train_value
from agents.variations import crop, misplace
from chunker import InputError, Reader
from chunker.data.dataset import load_examples
from chunker.navigator.modules import NavigatorModules
from chunker.reading.loop import ReadingLoop
from chunker.reading.policies import top_k
from envs.tasks import Task
from tests.toys import haystack, needle_loop


def test_a_trained_folder_answers_by_itself(four_questions, tiny_checkpoint, lighthouse, tmp_path):
    encoder = shutil.copytree(tiny_checkpoint, tmp_path / "encoder")
    recipe = PolicyRecipe(str(encoder), "reinforce", "strides", steps=100, window=64, seed=3)
    train_policy(recipe, [four_questions], tmp_path / "out")
    shutil.rmtree(encoder)
    moved = (tmp_path / "out").rename(tmp_path / "moved")

    stored = json.loads((moved / "chunker.json").read_text())
    assert (stored["format"], stored["record"]["recipe"]["seed"]) == (1, 3)
    trail = Reader.load(moved).ask("Who built it?", lighthouse).trail
    assert (len(trail), trail[0].start) == (6, 0)


def test_the_same_seed_gives_the_same_weights(four_questions, tiny_checkpoint, tmp_path):
    for out in ("first", "second"):
        train_policy(
            PolicyRecipe(str(tiny_checkpoint), steps=100), [four_questions], tmp_path / out
        )
    first, second = (load_file(tmp_path / o / "weights.safetensors") for o in ("first", "second"))
    assert all((first[name] == second[name]).all() for name in first)


def test_an_existing_folder_is_never_overwritten(four_questions, tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        train_policy(PolicyRecipe(steps=10), [four_questions], tmp_path)


def test_the_value_network_learns_which_read_to_believe(tiny_head):
    torch.manual_seed(0)
    toy, modules = needle_loop(tiny_head), NavigatorModules()
    loop = ReadingLoop(toy.head, modules.live(toy.navigator.settings, toy.navigator.lexicon))
    tasks = [Task.of(haystack(place, length=200), loop) for place in range(5, 200, 3)]

    def read_all():
        loop.run(episodes := [task.episode(top_k(8).actions) for task in tasks], top_k(8))
        return episodes

    read_all()
    train_value(modules.value, tasks[::2], epochs=60, rng=random.Random(0))
    calibrate(modules.value, tasks[::2])
    unseen = list(zip(tasks[1::2], read_all()[1::2], strict=True))
    assert fmean(task.final_f1(episode, abstain_below=0.7) for task, episode in unseen) > 0.9
    verdicts = [(v.value > 0.5) == bool(t.answers_in(v.window)) for t, e in unseen for v in e.trail]
    assert fmean(verdicts) > 0.95


def test_variations_keep_their_labels_true(four_questions):
    for seed, example in enumerate(load_examples(four_questions) * 3):
        cropped = crop(example, random.Random(seed))
        (_, start, end), (text,) = cropped.spans[0], cropped.texts
        assert text[start:end] == example.answers[0]
        assert len(text) < 2000
        assert misplace(example, haystack(0)).answers == ()
        assert misplace(example, cropped) == example


def test_held_out_questions_share_no_document_with_training(data):
    corpus = Corpus.load([data / name / "train.json.gz" for name in ("squad", "covidqa")], 0.2, 0)
    train, held_out = ({e.texts for e in part} for part in (corpus.train, corpus.held_out))
    assert (len(train), len(held_out)) == (51, 13)
    assert not train & held_out
