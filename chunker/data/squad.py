"""SQuAD 1.1 and 2.0 layout, with each article's paragraphs joined into one document."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from chunker.data.examples import Example
from chunker.errors import InputError
from chunker.text.document import Document

PARAGRAPH_BREAK = "\n\n"


def load_squad(path: Path) -> list[Example]:
    """Every question of a `.json` or `.json.gz` file, the unanswerable ones included."""
    examples: list[Example] = []
    match read_json(path):
        case {"data": list(articles)}:
            for number, article in enumerate(articles, 1):
                try:
                    examples.extend(_article_examples(article))
                except (KeyError, TypeError, AttributeError, ValueError) as error:
                    cause = f"no {error} field" if isinstance(error, KeyError) else error
                    raise InputError(
                        f"{path}: article {number} is not in SQuAD layout: {cause}"
                    ) from error
        case _:
            raise InputError(f"{path} is not in SQuAD layout: it has no 'data' list")
    if not examples:
        raise InputError(f"{path} holds no questions")
    return examples


def load_predictions(path: Path, examples: Sequence[Example]) -> list[str]:
    """Each example's answer from a file in the official format: an object of id and text."""
    by_id = read_json(path)
    if not isinstance(by_id, dict):
        raise InputError(f"{path} must be a JSON object of question ids and answers")
    if missing := [e.id for e in examples if not isinstance(by_id.get(e.id), str)]:
        raise InputError(f"{path} has no answer for {len(missing)} questions, such as {missing[0]}")
    return [by_id[example.id] for example in examples]


def read_json(path: Path) -> Any:
    try:
        content = path.read_bytes()
        return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def _article_examples(article: dict[str, Any]) -> Iterator[Example]:
    paragraphs = article["paragraphs"]
    document = Document(PARAGRAPH_BREAK.join(paragraph["context"] for paragraph in paragraphs))
    offset = 0
    for paragraph in paragraphs:
        for entry in paragraph["qas"]:
            answers = [answer for answer in entry["answers"] if answer["text"].strip()]
            starts = [(_locate(answer, paragraph["context"]), answer["text"]) for answer in answers]
            yield Example(
                id=str(entry["id"]),
                question=entry["question"].strip(),
                documents=(document,),
                answers=tuple(answer["text"] for answer in answers),
                spans=tuple(
                    (0, offset + start, offset + start + len(text))
                    for start, text in starts
                    if start is not None
                ),
            )
        offset += len(paragraph["context"]) + len(PARAGRAPH_BREAK)


def _locate(answer: dict[str, Any], context: str) -> int | None:
    """The occurrence nearest to the stated offset, which real data sets often get wrong."""
    text, stated = answer["text"], int(answer["answer_start"])
    if stated >= 0 and context.startswith(text, stated):
        return stated
    occurrences = (match.start() for match in re.finditer(re.escape(text), context))
    return min(occurrences, key=lambda start: abs(start - stated), default=None)
