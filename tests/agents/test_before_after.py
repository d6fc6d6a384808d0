from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from chunker import InputError
from chunker.navigator.navigator import DEFAULT, Settings, load_lexicon
from chunker_agents.before_after import Scores
from chunker_agents.corpus import Corpus
from chunker_agents.recipes import load_recipe
from chunker_agents.training import train
from tests.data_files import save_lines
from tests.toys import haystack


def weights(folder):
    return load_file(folder / "weights.safetensors")


@pytest.mark.parametrize("agent", ["ppo", "reinforce"])
def test_a_policy_run_continues_from_its_start_and_keeps_it_without_proof(
    four_questions, tiny_checkpoint, tmp_path, agent
):
    settings = {"model": str(tiny_checkpoint), "steps": 300, "agent": agent}
    report = train(*load_recipe("policy", settings), [four_questions], tmp_path)
    assert (report.questions, report.shares_documents, report.kept_start) == (1, True, True)
    torch.testing.assert_close(weights(tmp_path), weights(DEFAULT), rtol=0, atol=0)
    assert load_lexicon(tmp_path) == load_lexicon(DEFAULT)
    kept, shipped = (replace(Settings.load(f), encoder="", record={}) for f in (tmp_path, DEFAULT))
    assert kept == shipped

    start, trained = weights(DEFAULT), weights(tmp_path / "trained")
    moved = {n: float((trained[n] - w).abs().max()) for n, w in start.items() if "calib" not in n}
    assert 0 < max(moved.values()) < 0.1
    assert Settings.load(tmp_path / "trained").abstain_below == shipped.abstain_below


def test_a_refinement_that_is_clearly_better_replaces_its_start(tiny_checkpoint, tmp_path):
    texts = [haystack(n % 20, 21 + n // 20).texts[0] for n in range(80)]
    lines = [{"question": "Where?", "document": text, "answers": ["needle"]} for text in texts]
    settings = {"model": str(tiny_checkpoint), "steps": 40, "held_out_share": 0.5}
    settings |= {"frozen_layers": 0, "learning_rate": 1e-2, "warm_up_share": 0.96, "evaluations": 1}
    data, out = save_lines(tmp_path / "data", lines), tmp_path / "out"
    report = train(*load_recipe("triviaqa", settings), [data], out)
    assert (report.questions, report.kept_start) == (40, False)
    assert report.after["f1"] > 90 > 50 > report.before["f1"]
    assert Settings.load(out).bound_to
    assert Settings.load(out).record["comparison"]["before"] == report.before


@pytest.mark.parametrize(
    ("name", "settings", "keeps_start"),
    [
        ("triviaqa", {"steps": 1}, True),
        ("coqa", {"steps": 1}, False),
        ("policy", {"steps": 99, "window": 64, "policy_only": True}, False),
    ],
)
def test_only_a_run_for_the_same_job_may_keep_its_start(
    four_questions, tiny_checkpoint, tmp_path, name, settings, keeps_start
):
    recipe = load_recipe(name, {"model": str(tiny_checkpoint), **settings})
    report = train(*recipe, [four_questions], tmp_path)
    assert report.before is not None
    assert report.kept_start == keeps_start == (tmp_path / "trained").exists()


@pytest.mark.parametrize(
    ("right", "reads", "count", "is_better"),
    [
        (0.8, 2, 100, True),
        (0.8, 2, 20, False),
        (0.51, 2, 100, False),
        (0.5, 1, 100, True),
        (0.49, 0, 100, False),
        (0.6, 12, 100, False),
    ],
)
def test_better_means_beyond_chance_after_paying_for_reads(right, reads, count, is_better):
    def scores(right, reads):
        return Scores((np.arange(count) < right * count).astype(float), np.full(count, reads))

    assert scores(right, reads).is_better_than(scores(0.5, 2), range(count)) == is_better


def test_with_one_document_questions_are_held_out_and_never_trained_on(four_questions, tmp_path):
    corpus = Corpus.load([four_questions, four_questions], 0.15, 0)
    train, held_out = ({e.question for e in part} for part in (corpus.train, corpus.held_out))
    assert (len(train), len(held_out), len(train | held_out)) == (3, 1, 4)
    one = save_lines(
        tmp_path / "one", [{"question": "Who?", "document": "Ida", "answers": ["Ida"]}]
    )
    with pytest.raises(InputError, match="two questions"):
        Corpus.load([one], 0.15, 0)
