"""The memory that a pass over a TriviaQA download takes, on generated sets."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Row, Setup

_PAIRS, _PAGES_A_QUESTION, _PAGES_A_FOLDER = (10_000, 100_000), 5, 1000
_PASS = """
import sys, time
from chunker.data.dataset import Dataset

began = time.perf_counter()
characters = sum(len(example.texts[0]) for example in Dataset(sys.argv[1]))
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(characters, time.perf_counter() - began, peak)
"""


def loading(setup: Setup) -> Iterator[Row]:
    """A process of its own checks the file, and then reads every page."""
    for pairs in _PAIRS:
        with tempfile.TemporaryDirectory() as folder:
            file = _generate(Path(folder), pairs, setup.sets["squad"][0].texts[0])
            output = subprocess.check_output([sys.executable, "-c", _PASS, file])
        characters, seconds, kilobytes = map(float, output.split())
        yield {
            "pairs": pairs,
            "evidence, MB": round(characters / 1e6),
            "seconds": round(seconds, 1),
            "peak memory, MB": round(kilobytes / 1e3),
        }


def _generate(folder: Path, pairs: int, text: str) -> Path:
    """The pages of a folder are links to one file, to spare the disk."""
    names = [f"{number // _PAGES_A_FOLDER}/{number}.txt" for number in range(pairs)]
    for number, name in enumerate(names):
        page = folder / "evidence" / "web" / name
        if number % _PAGES_A_FOLDER:
            page.hardlink_to(page.with_name(f"{number - 1}.txt"))
        else:
            page.parent.mkdir(parents=True)
            page.write_text(text, "utf-8")
    entries = [
        {
            "QuestionId": f"q{first}",
            "Question": "Which city?",
            "Answer": {"NormalizedAliases": ["york"]},
            "SearchResults": [{"Filename": n} for n in names[first : first + _PAGES_A_QUESTION]],
        }
        for first in range(0, pairs, _PAGES_A_QUESTION)
    ]
    (file := folder / "web-train.json").write_text(json.dumps({"Data": entries, "Domain": "Web"}))
    return file
