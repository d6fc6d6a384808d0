"""The seeded dev questions that Chunker and its peers all answer."""

from dataclasses import replace
from pathlib import Path

from chunker.data.dataset import load_examples
from chunker.data.examples import Example, sample
from chunker.data.layout import PARAGRAPH_BREAK
from chunker.data.records import read_records
from chunker.text.document import Document

SETS = ("squad", "newwiki", "covidqa", "fairytaleqa", "searches")
LONG_FILE_WORDS = 100_000

_WORDS_IN_ONE_WINDOW = 220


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


def paragraph_questions(data: Path, count: int) -> list[Example]:
    """SQuAD's dev questions, each with its own paragraph, if that fits the pipeline's window."""
    asked = [
        Example(qa["id"], qa["question"], (Document(paragraph["context"]),))
        for article in read_records(data / "squad" / "dev.json.gz")
        for paragraph in article["paragraphs"]
        if len(paragraph["context"].split()) <= _WORDS_IN_ONE_WINDOW
        for qa in paragraph["qas"]
    ]
    return sample(asked, count)


def unseen_questions(data: Path, count: int) -> list[Example]:
    """From HotpotQA, which the shipped navigator never met. No peer can say yes or no."""
    examples = load_examples(data / "hotpotqa" / "dev.json.gz")
    return sample([example for example in examples if example.kind == "span"], count)


def distinct_text(data: Path, words: int) -> str:
    """The sets' documents, joined, so that a large text does not just repeat a small one."""
    files = [data / name / f"{split}.json.gz" for name in SETS for split in ("dev", "train")]
    text = PARAGRAPH_BREAK.join(dict.fromkeys(e.texts[0] for f in files for e in load_examples(f)))
    return text[: len(text) - len(text.split(maxsplit=words)[words])]
