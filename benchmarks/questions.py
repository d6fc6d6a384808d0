"""The seeded dev questions that Chunker and its peers all answer."""

from dataclasses import replace
from pathlib import Path

from chunker.data.dataset import load_examples
from chunker.data.examples import Example, sample
from chunker.data.layout import PARAGRAPH_BREAK
from chunker.text.document import Document

SETS = ("squad", "newwiki", "covidqa", "fairytaleqa", "searches")
LONG_FILE_WORDS = 100_000


def dev_questions(data: Path, count: int) -> dict[str, list[Example]]:
    return {name: sample(load_examples(data / name / "dev.json.gz"), count) for name in SETS}


def long_file_questions(data: Path, count: int) -> list[Example]:
    """Questions about one file of dev articles, joined until it has 100,000 words."""
    examples = [e for name in SETS[:2] for e in load_examples(data / name / "dev.json.gz")]
    articles: list[Document] = []
    for article in dict.fromkeys(example.documents[0] for example in examples):
        if sum(len(kept.text.split()) for kept in articles) < LONG_FILE_WORDS:
            articles.append(article)
    joined = Document(PARAGRAPH_BREAK.join(article.text for article in articles))
    covered = [example for example in examples if example.documents[0] in articles]
    return [replace(e, sources=(joined,), offsets=()) for e in sample(covered, count)]
