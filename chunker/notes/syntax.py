"""spaCy's parse of a window, aligned to its tokens, for the graph heads."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from chunker.arrays import Ints
from chunker.encoder.labels import MAX_ELEMENTS, MAX_WORDS, SYNTAX_COLUMNS
from chunker.errors import ModelError, first_line
from chunker.text.index import Index, Piece, Window, window_rows
from chunker.text.words import mend

_PARTS_OF_SPEECH = ("NOUN", "PROPN", "VERB", "ADJ", "PRON", "NUM")
_ELEMENTS = ("NOUN", "PROPN", "NUM")

# A parsed sentence has a row for each word, with these columns.
_START, _PARENT, _PART, _ELEMENT, _STRING = range(5)

_lock = Lock()


class Syntax:
    """The `SYNTAX_COLUMNS`. Only sentences that a window touches are parsed, and each once."""

    def __init__(self, parser: str) -> None:
        self._parser = parser

    def of_text(self, text: str, token_starts: Ints) -> Ints:
        """The graphs are over the document alone."""
        return np.zeros((len(token_starts), len(SYNTAX_COLUMNS)), np.int32)

    def of_window(self, index: Index, window: Window) -> Ints:
        rows = window_rows(window)
        numbers, of_token = np.unique(index.sentences.of_token[rows], return_inverse=True)
        pieces = list(map(index.sentence, numbers))
        tables = self._parse(index, pieces)

        word_of, count = np.zeros(len(rows), np.int64), 0
        for number, (piece, table) in enumerate(zip(pieces, tables, strict=True)):
            offsets = (
                index.tokens.starts[rows[of_token == number]] - index.tokens.starts[piece.start]
            )
            own = (np.searchsorted(table[:, _START], offsets, side="right") - 1).clip(0)
            word_of[of_token == number] = count + own
            count += len(table)
        words = np.concatenate(tables)
        shifts = np.repeat(np.cumsum([0, *map(len, tables)])[:-1], list(map(len, tables)))
        nodes = _numbered(word_of + 1, MAX_WORDS)
        node_of_word = np.zeros(len(words), np.int64)
        node_of_word[word_of] = nodes
        elements = np.where(words[:, _ELEMENT] >= 0, 1 + shifts + words[:, _ELEMENT], 0)
        columns = {
            "word": nodes,
            "parent": node_of_word[shifts + words[:, _PARENT]][word_of],
            "part_of_speech": words[word_of, _PART],
            "element": _numbered(elements[word_of], MAX_ELEMENTS),
            "string": _numbered(words[word_of, _STRING], len(rows)),
        }
        return np.stack([columns[name] for name in SYNTAX_COLUMNS], axis=1)

    def save(self, folder: Path) -> None:
        pass

    def _parse(self, index: Index, sentences: list[Piece]) -> list[Ints]:
        """Parses are kept with the index, and so are forgotten with it."""
        keys = [(self._parser, piece) for piece in sentences]
        with _lock:
            if new := [key for key in keys if key not in index.notes]:
                parser, texts = load_parser(self._parser), (mend(index.text(p)) for _, p in new)
                # A line break would be a word of its own. Each character keeps its offset.
                spaced = ("".join(" " if c.isspace() else c for c in text) for text in texts)
                with parser.memory_zone():  # Or else it keeps every word that it has met.
                    index.notes.update(zip(new, map(_table, parser.pipe(spaced)), strict=True))
        return [index.notes[key] for key in keys]


@cache
def load_parser(name: str) -> Any:
    if not find_spec("spacy"):
        raise ModelError('graphs need an extra: in a clone of Chunker, pip install ".[graphs]"')
    import spacy

    try:
        return spacy.load(name, exclude=["lemmatizer"])
    except (OSError, ImportError) as error:
        raise ModelError(
            f"cannot load the parser {name}: run `python -m spacy download {Path(name).name}`"
            if isinstance(error, OSError)
            else f"cannot load the parser {name}: {first_line(error)}"
        ) from error


def _table(parse: Any) -> Ints:
    """An element is a named entity, or a noun or number outside one. It goes by its first word."""
    table = np.zeros((len(parse), 5), np.int64)
    for word in parse:
        part = 1 + _PARTS_OF_SPEECH.index(word.pos_) if word.pos_ in _PARTS_OF_SPEECH else 0
        table[word.i] = word.idx, word.head.i, part, -1, 0
    nouns = [parse[word.i : word.i + 1] for word in parse if word.pos_ in _ELEMENTS]
    for element in [*nouns, *parse.ents]:
        string = parse.vocab.strings[" ".join(element.text.lower().split())] >> 1
        table[element.start : element.end, _ELEMENT:] = element.start, string
    return table


def _numbered(keys: Ints, most: int) -> Ints:
    """Distinct keys become 1, 2, ... Key 0, and those past `most`, become 0."""
    numbers: Ints = np.unique(np.append(keys, 0), return_inverse=True)[1][:-1]
    return np.where(numbers <= most, numbers, 0)
