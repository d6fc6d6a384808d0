"""Time beside the peers, and growth with a document's size. Nothing here uses the read cache."""

import time
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from benchmarks.common import Row, Setup
from benchmarks.peer_runs import FULL_READERS, RETRIEVER, run_peers
from benchmarks.questions import SETS, distinct_text, paragraph_questions
from chunker import Reader, pipeline
from chunker.data.dataset import load_examples
from chunker.data.examples import Example
from chunker.effort import Effort
from chunker.reading.loop import ReadingLoop
from chunker.text.index import Index

_SIZES = (10_000, 100_000, 1_000_000)
_WARM_UP = ("Who warms up?", "Ida warms up before the clock starts.")


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def first_questions(
    reader: Reader, examples: Iterable[Example], effort: Effort = "balanced"
) -> list[float]:
    """The time of each question as the first on its document, and so with indexing."""
    reader.ask(*_WARM_UP)
    loop = reader.loop
    return [
        seconds(partial(Reader(loop.head, loop.navigator).ask, e.question, e.texts, effort=effort))
        for e in examples
    ]


def _peer_times(
    setup: Setup, peers: Sequence[str], examples: Iterable[Example], dtype: str = "float32"
) -> dict[str, list[float]]:
    times = defaultdict(list)
    for run in run_peers(setup, peers, {e.id: e for e in examples}, "--dtype", dtype):
        times[run["peer"]].append(run["seconds"])
    return times


def speed(setup: Setup) -> Iterator[Row]:
    """Mean seconds a question on the squad articles, indexing included.

    The time of a reader that does not skim depends on the article alone. It is taken on one
    question of each, which stands for all the questions on that article.
    """
    reader, examples = setup.reader(), setup.sets["squad"]
    articles, weights = {e.texts: e for e in examples}, Counter(e.texts for e in examples)
    ours, times = first_questions(reader, examples), {}
    times["chunker, `full`"] = first_questions(reader, articles.values(), "full")
    for dtype, peers in {"float32": [*FULL_READERS, RETRIEVER], "bfloat16": [RETRIEVER]}.items():
        timed = _peer_times(setup, peers, articles.values(), dtype)
        times |= {f"{peer}, {dtype}": taken for peer, taken in timed.items()}
        ours += first_questions(reader, examples)  # Again, since a machine's speed drifts.
    yield {"reader": "chunker", "seconds": round(fmean(ours), 4), "ratio": 1.0}
    for name, taken in times.items():
        mean = fmean(taken, [weights[article] for article in articles])
        yield {"reader": name, "seconds": round(mean, 3), "ratio": round(mean / fmean(ours), 1)}


def one_paragraph(setup: Setup) -> Iterator[Row]:
    """Mean milliseconds, where the context fits one window of the Transformers pipeline."""
    examples, qa = paragraph_questions(setup.data, setup.questions + 50), pipeline(device="cpu")
    for _ in range(50):  # Enough to meet a close call, and so to page in the fp32 weights too.
        other = examples.pop()
        qa(other.question, *other.texts)
    times = {
        "Transformers": _peer_times(setup, ["plain-pipeline"], examples)["plain-pipeline"],
        "`Reader.ask`": first_questions(setup.reader(), examples),
        "`chunker.pipeline`": [seconds(partial(qa, e.question, *e.texts)) for e in examples],
    }
    for name, taken in times.items():
        faster = round(fmean(times["Transformers"]) / fmean(taken), 1)
        yield {"reader": name, "ms": round(1000 * fmean(taken), 1), "times as fast": faster}


def later_questions(setup: Setup) -> Iterator[Row]:
    """Seconds a question once the document is indexed: the same questions, in turns, on both."""
    reader = setup.reader()
    articles = {
        e.id: e for name in SETS[:2] for e in load_examples(setup.data / name / "dev.json.gz")
    }
    pairs = [(articles[example.id], example) for example in setup.long_file]
    for pair in pairs:
        for example in pair:
            reader.loop.indexes.get(example.texts)
    times = [[seconds(partial(reader.ask, e.question, e.texts)) for e in pair] for pair in pairs]
    article, long_file = map(fmean, zip(*times, strict=True))
    figures = {"own article": round(article, 3), "100,000 words": round(long_file, 3)}
    yield {"questions": len(pairs), **figures, "ratio": round(long_file / article, 2)}


def keyword_cost(setup: Setup) -> Iterator[Row]:
    """A later question's time with and without the word scorer, in turns, on the five sets."""
    own = setup.reader().loop
    navigators = {"with": own.navigator, "without": replace(own.navigator, words=None)}
    readers = {name: Reader(own.head, n, own.indexes) for name, n in navigators.items()}
    times = defaultdict(list)
    for e in setup.examples:
        own.indexes.get(e.texts)
        for name, reader in readers.items():
            asking = seconds(partial(reader.ask, e.question, e.texts))
            searching = seconds(partial(_first_region, reader.loop, e.question, e.texts))
            times[name].append((asking, searching))
    for name, pairs in times.items():
        asking, searching = (round(1000 * fmean(column), 1) for column in zip(*pairs, strict=True))
        yield {"word scorer": name, "a later question, ms": asking, "of which keywords": searching}


def scaling(setup: Setup) -> Iterator[Row]:
    """Indexing and keyword search on distinct documents joined. Reads cost the same at any size."""
    loop = setup.reader().loop
    for words in _SIZES:
        texts = (distinct_text(setup.data, words),)
        build = partial(Index, texts, loop.head.tokenizer)
        indexing = median(seconds(build) for _ in range(3))
        tracemalloc.start()
        loop.indexes.get(texts)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        asked = setup.sets["squad"][:20]
        search = fmean(seconds(partial(_first_region, loop, e.question, texts)) for e in asked)
        yield {
            "words": words,
            "indexing, s": round(indexing, 3),
            "keyword search, ms": round(1000 * search, 1),
            "index, MB": round(kept / 1e6, 1),
            "peak while indexing, MB": round(peak / 1e6, 1),
        }


def _first_region(loop: ReadingLoop, question: str, texts: tuple[str, ...]) -> None:
    if search := loop.search(question, texts):
        search.jump(0)
