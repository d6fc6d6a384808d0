"""Rewrite data with offsets in TriviaQA's layout, which has only the answers' strings.

python -m benchmarks.as_triviaqa OUT DATA...
"""

import json
import sys
from pathlib import Path

from chunker.data.dataset import load_examples


def rewrite(data: Path, out: Path) -> None:
    name, pages, entries = data.parent.name, dict[str, str](), []
    for example in load_examples(data):
        (text,) = example.texts
        page = pages.setdefault(text, f"{name}-{len(pages)}.txt")
        entries.append(
            {
                "QuestionId": example.id,
                "Question": example.question,
                "Answer": {"NormalizedAliases": example.answers},
                "EntityPages": [{"Filename": page}],
            }
        )
    for folder in (evidence := out / "evidence" / "wikipedia", out / "qa"):
        folder.mkdir(parents=True, exist_ok=True)
    for text, page in pages.items():
        (evidence / page).write_text(text, "utf-8")
    (out / "qa" / f"{name}.json").write_text(json.dumps({"Data": entries, "Domain": "Wikipedia"}))


if __name__ == "__main__":
    for file in sys.argv[2:]:
        rewrite(Path(file), Path(sys.argv[1]))
