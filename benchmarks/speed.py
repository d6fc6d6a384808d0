"""Time beside the peers, and growth with a document's size. Nothing here uses the read cache."""

import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from benchmarks.common import Row, Setup
from benchmarks.peer_runs import FULL_READERS, RETRIEVER, run_peers
from benchmarks.questions import SETS
from chunker import Reader
from chunker.data.dataset import load_examples
from chunker.data.examples import Example
from chunker.data.layout import PARAGRAPH_BREAK
from chunker.reading.loop import ReadingLoop
from chunker.text.index import Index

_SIZES = (10_000, 100_000, 1_000_000)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def first_questions(reader: Reader, examples: Sequence[Example]) -> list[float]:
    """The time of each question as the first on its document, and so with indexing."""
    reader.ask("Who warms up?", "Ida warms up before the clock starts.")
    loop = reader.loop
    return [
        seconds(partial(Reader(loop.head, loop.navigator).ask, example.question, example.texts))
        for example in examples
    ]


def speed(setup: Setup) -> Iterator[Row]:
    """Seconds a question on the squad articles, indexing included.

    A peer's time hardly depends on the question, and is long, so it is taken on the first few. Ours
    does depend on it, so the last column takes ours on all of them.
    """
    examples = setup.sets["squad"]
    ours = first_questions(setup.reader(), examples)

    def row(reader: str, times: list[float]) -> Row:
        return {
            "reader": reader,
            "questions": len(times),
            "seconds": round(fmean(times), 3),
            "times ours, same questions": round(fmean(times) / fmean(ours[: len(times)]), 1),
            "times ours, all questions": round(fmean(times) / fmean(ours), 1),
        }

    yield row("chunker", ours)
    few = setup.timed_questions
    plan = [("float32", FULL_READERS, few), ("float32", [RETRIEVER], 10 * few)]
    plan += [("bfloat16", [RETRIEVER], few)]
    if setup.time_full_reads_in_bf16:
        plan += [("bfloat16", FULL_READERS, 1)]
    for dtype, peers, count in plan:
        times = defaultdict(list)
        for run in run_peers(setup, peers, {e.id: e for e in examples[:count]}, "--dtype", dtype):
            times[run["peer"]].append(run["seconds"])
        yield from (row(f"{peer}, {dtype}", theirs) for peer, theirs in times.items())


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
    files = [setup.data / name / f"{split}.json.gz" for name in SETS for split in ("dev", "train")]
    text = PARAGRAPH_BREAK.join(dict.fromkeys(e.texts[0] for f in files for e in load_examples(f)))
    loop = setup.reader().loop
    for words in _SIZES:
        texts = (text[: len(text) - len(text.split(maxsplit=words)[words])],)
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
        search.region(0)
