"""F1 beside the peers, abstention, calibration, precision and other checkpoints."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from operator import eq
from statistics import fmean

import numpy as np

from benchmarks.common import Row, Setup, paired_gap, percent
from benchmarks.peer_runs import FULL_READERS, RETRIEVER, peer_scores, run_peers
from benchmarks.questions import paragraph_questions, unseen_questions
from chunker import Reader, pipeline
from chunker.arrays import Floats
from chunker.data.dataset import load_examples
from chunker.data.examples import Example, sample
from chunker.data.metrics import f1
from chunker.data.sets.squad import Squad
from chunker.effort import Effort
from chunker.evaluation import Conduct, answer_all

OTHER_CHECKPOINTS = (
    "distilbert/distilbert-base-cased-distilled-squad",
    "deepset/roberta-base-squad2",
)
_MAX_WORDS_FOR_FULL_READS = 3000
_EFFORTS: tuple[Effort, ...] = ("balanced", "thorough")
_UNRELATED = {
    "squad": "covidqa",
    "newwiki": "searches",
    "covidqa": "newwiki",
    "fairytaleqa": "squad",
    "searches": "fairytaleqa",
}
"""For each set's questions, the set whose documents they are wrongly put to."""


def overlaps(
    reader: Reader, examples: Sequence[Example], effort: Effort = "balanced"
) -> list[float]:
    """The F1 of each best candidate, whether or not the reader stood by it."""
    return [
        f1(result.answers[0].text if result.answers else "", example.answers)
        for example, result in answer_all(reader, examples, effort)
    ]


def against_retrieval(setup: Setup) -> Iterator[Row]:
    """The best candidate's F1 beside BM25 plus reader."""
    reader, all_ours, all_theirs = setup.cached_reader(), [], []

    def row(name: str, ours: list[float], theirs: list[float]) -> Row:
        figures = {"chunker": percent(ours), RETRIEVER: percent(theirs)}
        return {"set": name, "questions": len(ours), **figures, "gap": paired_gap(ours, theirs)}

    for name, examples in {**setup.sets, "long": setup.long_file}.items():
        ours = overlaps(reader, examples)
        theirs = peer_scores(setup, [RETRIEVER], name, examples, len(examples))[RETRIEVER]
        yield row(name, ours, theirs)
        if name in setup.sets:
            all_ours += ours
            all_theirs += theirs
    yield row("five sets", all_ours, all_theirs)


def against_all_peers(setup: Setup) -> Iterator[Row]:
    """The same beside all three peers, on the questions that the full readers have answered."""
    reader, gaps = setup.cached_reader(), defaultdict(list)

    def row(name: str, examples: list[Example]) -> Row:
        peers = peer_scores(setup, FULL_READERS, name, examples, setup.full_read_questions)
        examples = examples[: len(peers[FULL_READERS[0]])]
        peers |= peer_scores(setup, [RETRIEVER], name, examples, len(examples))
        figures: Row = {peer: percent(scores) for peer, scores in peers.items()}
        best = max(peers.values(), key=fmean)
        for effort in _EFFORTS:
            ours = overlaps(reader, examples, effort)
            gaps[effort].append(100 * np.subtract(ours, best))
            figures[effort] = f"{percent(ours)} ({paired_gap(ours, best)})"
        return {"set": name, "questions": len(examples), **figures}

    yield from starmap(row, setup.sets.items())
    yield {"set": "mean gap", **{effort: _mean_gap(gaps[effort]) for effort in _EFFORTS}}
    yield row("hotpotqa", unseen_questions(setup.data, setup.questions))


def _mean_gap(gaps: Sequence[Floats]) -> str:
    """Each set counts once, whatever its size."""
    error = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps)) / len(gaps)
    return f"{fmean(gap.mean() for gap in gaps):+.1f} ± {1.96 * error:.1f}"


def against_the_old_pipeline(setup: Setup) -> Iterator[Row]:
    """How often the answers are the same, on SQuAD's paragraphs, which fit one window."""
    examples = {e.id: e for e in paragraph_questions(setup.data, 3 * setup.questions)}
    theirs, ours = list(run_peers(setup, ["plain-pipeline"], examples)), pipeline(device="cpu")
    same = [
        ours(examples[run["key"]].question, *examples[run["key"]].texts)["answer"] == run["answer"]
        for run in theirs
    ]
    yield {"questions": len(same), "same answer, %": percent(same)}


def abstention(setup: Setup) -> Iterator[Row]:
    """How often no answer is given, what that costs, and how honest the scores are."""
    unrelated = [
        replace(example, sources=other.sources, answers=(), offsets=())
        for name, examples in setup.sets.items()
        for example, other in zip(examples[:30], setup.sets[_UNRELATED[name]], strict=False)
    ]
    groups = {
        **setup.sets,
        "five sets": setup.examples,
        "unrelated document": unrelated,
        "squad/v2-dev": sample(load_examples(setup.data / "squad" / "v2-dev.json.gz"), 200),
    }
    reader = setup.cached_reader()
    for name, examples in groups.items():
        conduct, given = Conduct(Squad()), []
        for example, result in answer_all(reader, examples):
            conduct.add(example, result)
            given.append(f1(result.answer.text if result.answer else "", example.answers))
        figures = {
            k: round(v, 3 if k.endswith("error") else 1) for k, v in conduct.figures().items()
        }
        yield {"set": name, "questions": len(examples), "f1": percent(given), **figures}


def hasty_typing(setup: Setup) -> Iterator[Row]:
    """How often the best candidate stays the same when a question is typed carelessly."""
    reader, examples = setup.cached_reader(), setup.examples[: 2 * setup.questions]

    def best(retype: Callable[[str], str]) -> list[list[str]]:
        retyped = (replace(e, question=retype(e.question)) for e in examples)
        return [[a.text for a in result.answers] for _, result in answer_all(reader, retyped)]

    ways = {"capitals": str.upper, "lower case": str.lower, "no mark": lambda q: q.rstrip("? ")}
    written = best(str)
    same = {way: percent(list(map(eq, written, best(retype)))) for way, retype in ways.items()}
    yield {"questions": len(examples), **same}


def precision(setup: Setup) -> Iterator[Row]:
    """The default int8 beside fp32."""
    int8, fp32 = (overlaps(setup.cached_reader(None, p), setup.examples) for p in ("int8", "fp32"))
    figures = {"int8": percent(int8), "fp32": percent(fp32)}
    yield {"questions": len(int8), **figures, "gap": paired_gap(int8, fp32)}


def other_checkpoints(setup: Setup) -> Iterator[Row]:
    """The shipped navigator on encoders that it was not trained with, beside every window read."""
    short = [e for e in setup.examples if len(e.texts[0].split()) <= _MAX_WORDS_FOR_FULL_READS]
    examples = short[: setup.checkpoint_questions]
    for model in OTHER_CHECKPOINTS:
        reader = setup.cached_reader(model)
        skim, full = overlaps(reader, examples), overlaps(reader, examples, "full")
        figures = {"balanced": percent(skim), "full": percent(full)}
        yield {
            "checkpoint": model,
            "questions": len(skim),
            **figures,
            "gap": paired_gap(skim, full),
        }
