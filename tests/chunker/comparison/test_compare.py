"""On haystacks of 640 tokens and windows of 64, where each figure can be worked out."""

import csv
import json
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from chunker import InputError
from chunker.comparison.bootstrap import interval, resampled_means
from chunker.comparison.compare import compare
from chunker.comparison.entrants import Sweeps, entrants
from chunker.comparison.report import write_report
from chunker.comparison.stopwatch import Stopwatch
from chunker.comparison.trials import Referee
from chunker.data.dataset import Dataset
from chunker.encoder.hardware import Hardware
from tests.data_files import save_lines
from tests.toys import haystack, needle_loop

HOSTILE = '=1+1 <script>document.title = "run"</script> $x^$'
USERS_POLICY = """
from chunker.reading.actions import Skim

class Stroll:
    actions = Skim(budget=3)

    def choose(self, episodes):
        return [{action!r} for _ in episodes]
"""


@pytest.fixture
def loop(tiny_head, tmp_path):
    loop = needle_loop(tiny_head)
    loop.head = replace(loop.head, folder=tmp_path)  # A cache of its own.
    return loop


@pytest.fixture
def run(loop, tmp_path):
    lines = [
        {"id": f"{HOSTILE}{n}", "question": f"Where {HOSTILE}", "answers": ["needle"]}
        | {"document": haystack(n).texts[0]}
        for n in (10, 100, 300, 600)
    ]
    dataset = Dataset(save_lines(tmp_path / "data", lines))

    def run(*names, **sweeps):
        referee = Referee(loop.head, Hardware("cpu", "int8"), dataset)
        return compare(entrants(names, Sweeps(**sweeps), loop.navigator), dataset, referee)

    return run


def column(comparison, name):
    return [summary[name] for summary in comparison.summaries]


def test_baselines_get_the_figures_that_they_must(run):
    result = run("sliding", "top-k", "fixed-stride", "oracle", budgets=[2], strides=[32])
    assert column(result, "f1") == column(result, "hit_rate") == [100, 50, 25, 100]
    assert column(result, "f1_gap") == [0, -50, -75, 0]
    assert column(result, "reads") == [19, 2, 2, 1]
    # Top-k's windows have their middles at 32 and 96, and the needles theirs at 10.5 and 100.5.
    assert result.summaries[1]["off_centre"] == (21.5 + 4.5) / 2
    assert result.summaries[1]["actions"] == {"start": 4, "jump": 4}
    _, two_reads, _, one_read = column(result, "tokens")
    assert two_reads == 2 * one_read > 2 * 64


def test_a_question_that_cannot_be_asked_is_a_miss_and_is_not_free(loop, tmp_path):
    line = {"question": "Where?", "answers": ["needle"], "document": haystack(10).texts[0]}
    lines = [line, line | {"question": "why " * 600, "id": "\x1b[2J\x9b"}]
    dataset = Dataset(save_lines(tmp_path / "data", lines))
    referee = Referee(loop.head, Hardware("cpu", "int8"), dataset)
    result = compare(entrants(["oracle"], Sweeps(), loop.navigator), dataset, referee)
    assert [column(result, name) for name in ("f1", "hit_rate", "reads")] == [[50], [50], [1]]
    about = dict.fromkeys(["data", "benchmark", "model", "device", "precision", "questions"], 2)
    write_report(result, about, tmp_path)
    assert not {"\x1b", "\x9b"} & set((tmp_path / "comparison-questions.csv").read_text())


def test_sweeps_multiply_and_lengths_set_the_window(run):
    result = run("random", budgets=[1, 3], lengths=[192, 512])
    assert column(result, "policy")[1] == "random budget=1 length=512"
    assert column(result, "window") == [128, 448, 128, 448]
    assert column(result, "reads")[::2] == [1, 3]


def test_a_second_comparison_reads_nothing_and_reports_the_same(run, loop):
    first = run("sliding", "threshold", "random")
    batches = len(loop.head.encoder.batches)
    assert run("sliding", "threshold", "random") == first
    assert run("top-k", budgets=[5]).summaries[0]["f1"] == 75
    assert len(loop.head.encoder.batches) == batches


def test_a_cached_read_is_charged_the_time_that_it_first_took(loop, tmp_path, monkeypatch):
    now, read = [0.0], loop.head.encoder.read
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    loop.head.encoder.read = lambda inputs: now.insert(0, now[0] + 5) or read(inputs)
    clock, given = Stopwatch(loop.head.encoder, tmp_path / "reads"), [np.arange(3)] * 2
    for _ in range(2):
        began = clock.now()
        clock.read([loop.head.tokenizer.pair(*given)])
        assert clock.now() - began == 5


def test_a_users_policy_runs_as_it_now_stands(run, tmp_path):
    for action, expected in [("+64", 50), ("stop", 25)]:
        (tmp_path / "mine.py").write_text(USERS_POLICY.format(action=action))
        assert column(run(f"{tmp_path}/mine.py:Stroll"), "f1") == [expected]
    (tmp_path / "mine.py").write_text(USERS_POLICY.format(action="leap"))
    with pytest.raises(InputError, match="Stroll: 'leap' is not one of the actions"):
        run(f"{tmp_path}/mine.py:Stroll")


@pytest.mark.parametrize(
    ("name", "sweeps", "cause"),
    [
        ("greedy", {}, "unknown policy greedy"),
        ("strides", {}, "chunker train policy --actions strides"),
        ("nowhere.py:Mine", {}, "FileNotFoundError"),
        ("collections:Counter", {}, "not a policy"),
        ("sliding", {"strides": [128]}, "step of 128 tokens does not fit"),
        ("top-k", {"lengths": [64]}, "96 or more"),
        ("top-k", {"lengths": [1024]}, "does not fit this model"),
    ],
)
def test_a_bad_choice_is_refused(run, name, sweeps, cause):
    with pytest.raises(InputError, match=cause):
        run(name, **sweeps)


def test_intervals_are_paired_and_draw_whole_dialogues():
    scores = np.random.default_rng(0).normal(size=400)
    draws = resampled_means(np.stack([scores, scores + 1]), range(400), seed=0)
    assert np.ptp(interval(draws[:, 0])) == pytest.approx(2 * 1.96 / 20, rel=0.1)
    assert interval(draws[:, 1] - draws[:, 0]) == pytest.approx([1, 1])
    repeated = resampled_means(np.repeat(scores, 4)[None], np.arange(1600) // 4, seed=0)
    assert interval(repeated) == pytest.approx(interval(draws[:, 0]))


@pytest.fixture
def report(run, tmp_path):
    about = {"data": HOSTILE, "benchmark": "SQuAD", "questions": 4, "model": "toy"}
    comparison = run("sliding", "top-k", budgets=[2])
    comparison.summaries[1] |= {"name": HOSTILE, "policy": HOSTILE}
    write_report(comparison, about | {"device": "cpu", "precision": "int8"}, tmp_path)
    return tmp_path


def test_json_and_csv_agree_and_cells_stay_text(report):
    def rows(name):
        return list(csv.DictReader((report / name).read_text("utf-8-sig").splitlines()))

    stored = json.loads((report / "comparison.json").read_text())["policies"][1]
    row = rows("comparison.csv")[1]
    assert (stored["policy"], row["policy"]) == (HOSTILE, f"'{HOSTILE}")
    assert (float(row["f1_gap"]), float(row["f1_high"])) == (-50, stored["f1_interval"][1])
    assert [row["id"][:2] for row in rows("comparison-questions.csv")] == ["'="] * 8


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_stands_alone_in_a_browser(report):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.set_viewport_size({"width": 400, "height": 800})
        page.goto(address := (report / "comparison.html").as_uri())
        assert (requests, page.locator("script").count()) == ([address], 0)
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        assert page.locator("#summary tbody th").all_inner_texts() == ["sliding", HOSTILE]
        assert all(HOSTILE in text for text in page.locator("svg").all_text_contents())

        strip = page.locator("section").nth(2).locator(".strip").nth(1)  # Top-k, needle at 300.
        whole, answer = strip.bounding_box(), strip.locator("b").bounding_box()
        assert strip.locator("i").count() == 2
        assert (answer["x"] - whole["x"]) / whole["width"] == pytest.approx(300 / 640, abs=0.01)
