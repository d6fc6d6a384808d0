import json
import random
import shutil
from statistics import fmean

import torch
from safetensors.numpy import load_file

from chunker.data.dataset import load_examples
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import DEFAULT, Settings
from chunker.reading.loop import ReadingLoop
from chunker.reading.policies import top_k
from chunker_agents.corpus import Corpus
from chunker_agents.recipes import load_recipe
from chunker_agents.training import train
from chunker_agents.value_training import calibrate, train_value
from chunker_agents.variations import crop, misplace
from chunker_envs.tasks import Task
from tests.data_files import save_triviaqa, trivia
from tests.toys import haystack, needle_loop, unexported_reader


def test_a_trained_folder_answers_by_itself(four_questions, tiny_checkpoint, lighthouse, tmp_path):
    encoder = shutil.copytree(tiny_checkpoint, tmp_path / "encoder")
    settings = {"model": str(encoder), "agent": "reinforce", "actions": "strides", "window": 64}
    train(
        *load_recipe("policy", settings | {"steps": 100, "seed": 3}),
        [four_questions],
        tmp_path / "out",
    )
    shutil.rmtree(encoder)
    moved = (tmp_path / "out").rename(tmp_path / "moved")

    stored = json.loads((moved / "chunker.json").read_text())
    assert (stored["format"], stored["record"]["recipe"]["seed"]) == (3, 3)
    trail = unexported_reader(moved).ask("Who built it?", lighthouse).trail
    assert (len(trail), trail[0].start) == (6, len("# "))


def test_policy_only_keeps_the_rest_of_the_navigator(four_questions, tiny_checkpoint, tmp_path):
    settings = {"model": str(tiny_checkpoint), "steps": 100, "policy_only": True}
    settings |= {"from_scratch": True}
    train(*load_recipe("policy", settings), [four_questions], tmp_path)
    shipped, trained = (load_file(folder / "weights.safetensors") for folder in (DEFAULT, tmp_path))
    changed = {name.split(".")[0] for name in shipped if (shipped[name] != trained[name]).any()}
    assert changed == {"policy"}
    assert Settings.load(tmp_path).abstain_below == Settings.load(DEFAULT).abstain_below


def test_the_value_network_learns_which_read_to_believe(tiny_head):
    torch.manual_seed(0)
    toy, modules = needle_loop(tiny_head), NavigatorModules(Settings("toy"))
    loop = ReadingLoop(toy.head, modules.live(toy.navigator.settings, toy.navigator.lexicon))
    tasks = [Task.of(haystack(place, length=200), loop) for place in range(5, 200, 3)]

    def read_all():
        loop.run(episodes := [task.episode(top_k(8).actions) for task in tasks], top_k(8))
        return episodes

    read_all()
    train_value(modules.value, tasks[::2], epochs=60, rng=random.Random(0))
    calibrate(modules.value, [(task, list(task.reads.values())) for task in tasks[::2]])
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


def test_a_page_that_two_questions_share_is_not_held_out(tmp_path):
    pages = {f"wikipedia/{number}.txt": "York." for number in range(40)}
    names = list(pages)
    entries = [trivia(f"q{n}", names[n // 2 * 2 : n + 1], ["york"]) for n in range(40)]
    corpus = Corpus.load([save_triviaqa(tmp_path, "Wikipedia", entries, pages)], 0.5, 0)
    train, held_out = (
        {s for e in part for s in e.sources} for part in (corpus.train, corpus.held_out)
    )
    assert len(corpus.train) == 20 > len(corpus.held_out) > 0
    assert not train & held_out
