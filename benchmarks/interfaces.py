"""What users wait for, through each interface and at each size, and a whole process beside BM25."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

from benchmarks.common import CHUNKER, Row, Setup
from benchmarks.peer_runs import RETRIEVER, peer_command
from benchmarks.questions import distinct_text
from benchmarks.service import served
from benchmarks.speed import seconds
from chunker import Document, Reader, pipeline
from chunker.cache import cache_root
from chunker.data.dataset import load_examples
from chunker.data.examples import Example

_NOVEL, _ABOUT_THE_NOVEL = "documents/pride-and-prejudice.txt", "Where does Mr. Collins live?"
_QUESTIONS, _REPEATS, _BOOK_WORDS = 20, 3, 125_000
_MEASURE = """
import resource, subprocess, sys, time

began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def process(*command: object) -> tuple[float, float]:
    """Seconds and peak MB. A small process starts it, since a child inherits its parent's peak."""
    output = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)])
    taken, megabytes = map(float, output.split())
    return taken, megabytes


def whole_process(setup: Setup) -> Iterator[Row]:
    """One question on the novel, from start to exit, in turns. Neither side asks the Hub."""
    novel = setup.data / _NOVEL
    ours = [CHUNKER, "ask", novel, "-q", _ABOUT_THE_NOVEL, "--threads", setup.threads]
    example = Example("novel", _ABOUT_THE_NOVEL, (Document.load(novel),))
    with peer_command(setup, [RETRIEVER], {example.id: example}, "--cold") as theirs:
        turn: list[Sequence[object]] = [ours, ["env", "HF_HUB_OFFLINE=1", *theirs]]
        turns = [[process(*command) for command in turn] for _ in range(_REPEATS + 1)][1:]
    for name, runs in zip(("chunker ask", RETRIEVER), zip(*turns, strict=True), strict=True):
        taken, megabytes = map(median, zip(*runs, strict=True))
        yield {"process": name, "seconds": round(taken, 2), "MB": round(megabytes)}


def asking(setup: Setup) -> Iterator[Row]:
    """Milliseconds for the first question on a text, and for a later one.

    The questions are about the start of one article, which each larger text ends with.
    """
    article = setup.sets["newwiki"][0].texts[0]
    about = [e for e in load_examples(setup.data / "newwiki/dev.json.gz") if e.texts[0] == article]
    asked = [e.question for e in sorted(about, key=lambda e: e.spans[0])[:_QUESTIONS]]
    novel = Document.load(setup.data / _NOVEL).text
    sizes = {
        "paragraph": article.partition("\n\n")[0],
        "article": article,
        "book": f"{novel}\n\n{article}",
        "ten books": f"{novel}\n\n{distinct_text(setup.data, 9 * _BOOK_WORDS)}\n\n{article}",
    }
    loop, qa = setup.reader().loop, pipeline(device="cpu")
    qa(asked[0], "Ida warms up before the clock starts.")

    def timed(ask: Callable[..., object]) -> str:
        first, *later = (1000 * seconds(partial(ask, question)) for question in asked)
        return f"{first:.0f} / {fmean(later):.0f}"

    with served(setup) as (client, _), tempfile.TemporaryDirectory() as folder:
        client.post("/ask", json={"question": asked[0], "text": "Ida warms up."})
        handles: dict[str, str] = {}

        def request(question: str, text: str) -> None:
            body = {"document": handles[text]} if text in handles else {"text": text}
            response = client.post("/ask", json={"question": question, **body})
            handles[text] = response.raise_for_status().json()["document"]

        for size, text in sizes.items():
            reader, file = Reader(loop.head, loop.navigator), Path(folder) / "text.txt"
            file.write_text(text, "utf-8")
            taken, megabytes = process(CHUNKER, "ask", file, "-q", asked[0])
            yield {
                "size": size,
                "words": len(text.split()),
                "`ask`": timed(partial(reader.ask, document=text)),
                "`ask_many`, each": round(
                    1000 * seconds(partial(reader.ask_many, asked, text)) / len(asked)
                ),
                "`pipeline`": timed(lambda question, text=text: qa(question, text)),
                "HTTP": timed(partial(request, text=text)),
                "`chunker ask`": round(1000 * taken),
                "its MB": round(megabytes),
            }


def commands(setup: Setup) -> Iterator[Row]:
    """The other commands, each a whole process, with the model prepared and no read cached."""
    dev, train = (setup.data / "newwiki" / f"{split}.json.gz" for split in ("dev", "train"))
    pdf, triples = setup.data / "documents/dmca-summary.pdf", setup.data / "knowledge/wn18rr"
    lines = {
        "--help": {},
        "ask PDF -q Who?": {"PDF": pdf},
        "evaluate DATA --limit 200": {"DATA": dev},
        "compare DATA --limit 50 --policy top-k skim --out DIR": {"DATA": dev},
        "train policy --data DATA --steps 5000 --out DIR": {"DATA": train},
        "train triviaqa --data DATA --steps 10 --out DIR": {"DATA": train},
        "knowledge build WN18RR --epochs 3 --out DIR": {"WN18RR": triples},
    }
    setup.reader()
    for line, paths in lines.items():
        with tempfile.TemporaryDirectory() as cache:
            for prepared in ("encoders", "navigators"):
                Path(cache, prepared).symlink_to(cache_root() / prepared)
            words = [(paths | {"DIR": Path(cache, "out")}).get(w, w) for w in line.split()]
            taken, megabytes = process("env", f"CHUNKER_CACHE={cache}", CHUNKER, *words)
        yield {"command": f"`{line}`", "seconds": round(taken, 2), "MB": round(megabytes)}
