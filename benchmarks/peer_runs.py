"""Run `peers.py` in the peers' environment, and keep their per-question scores."""

import csv
import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from benchmarks.common import Setup
from chunker.data.examples import Example
from chunker.data.metrics import f1
from chunker.encoder.prepared import GRAPH
from chunker.navigator.navigator import DEFAULT, Settings
from chunker.progress import progress_bar

FULL_READERS, RETRIEVER = ("pipeline", "haystack"), "bm25"

_SCORES = Path(__file__).with_name("peer_scores.csv")


@contextmanager
def peer_command(
    setup: Setup, peers: Sequence[str], examples: Mapping[str, Example], *options: str
) -> Iterator[list[str]]:
    texts: dict[str, int] = {}
    questions = [
        {"key": key, "question": e.question, "document": texts.setdefault(e.texts[0], len(texts))}
        for key, e in examples.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job.json"
        job.write_text(json.dumps({"documents": list(texts), "questions": questions}))
        command = [str(setup.peer_python), str(Path(__file__).with_name("peers.py")), str(job)]
        command += ["--model", Settings.load(DEFAULT).encoder, "--threads", str(setup.threads)]
        yield [*command, *options, "--peers", *peers]


def run_peers(
    setup: Setup, peers: Sequence[str], examples: Mapping[str, Example], *options: str
) -> Iterator[dict[str, Any]]:
    """Each peer's answer and time on each example, as they come."""
    with (
        peer_command(setup, peers, examples, *options) as command,
        subprocess.Popen(command, stdout=subprocess.PIPE) as run,
    ):
        assert run.stdout is not None
        yield from map(json.loads, run.stdout)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)


def peer_scores(
    setup: Setup, peers: Sequence[str], name: str, examples: Sequence[Example], at_least: int
) -> dict[str, list[float]]:
    """Each peer's F1 on the first `at_least` examples of a set, and on any more that are stored."""
    with _SCORES.open(newline="") as file:
        scores = {(row["peer"], row["key"]): float(row["f1"]) for row in csv.DictReader(file)}
    keyed = {f"{name}/{example.id}": example for example in examples}

    def is_scored(key: str) -> bool:
        return all((peer, key) in scores for peer in peers)

    if missing := {key: keyed[key] for key in list(keyed)[:at_least] if not is_scored(key)}:
        graphs = [str(setup.reader(None, p).loop.head.folder / GRAPH) for p in ("int8", "fp32")]
        with (
            _SCORES.open("a", newline="", buffering=1) as file,
            progress_bar(f"{', '.join(peers)} on {name}", len(missing) * len(peers)) as advance,
        ):
            for row in run_peers(setup, peers, missing, "--graphs", *graphs):
                score = round(f1(row["answer"], keyed[row["key"]].answers), 4)
                scores[row["peer"], row["key"]] = score
                csv.writer(file, lineterminator="\n").writerow([row["peer"], row["key"], score])
                advance(1)
    scored = list(takewhile(is_scored, keyed))
    return {peer: [scores[peer, key] for key in scored] for peer in peers}
