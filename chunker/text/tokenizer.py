"""A checkpoint's tokenizer, set up so that users' text is always plain text."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chunker.arrays import Ints
from chunker.text.words import INVISIBLE

_PART = re.compile(r".{1,1000}[^ ]*", re.DOTALL)
_ENGLISH = "the old bridge was rebuilt after a winter storm and most of the stone came by boat"
_FOREIGN = "die Regierung hat gestern beschlossen nous avons toujours beaucoup porque quedan muchas"


@dataclass(frozen=True)
class EncoderInput:
    """A question and a stretch of text in the checkpoint's own layout."""

    ids: Ints
    type_ids: Ints
    text: slice
    """Where the text's tokens stand in `ids`."""
    notes: Ints | None = None
    """(tokens, columns): what the extra heads are told of each token. 0 is nothing."""


class Tokenizer:
    def __init__(self, definition: str, unknown_id: int | None = None) -> None:
        """`definition` is the text of a `tokenizer.json`."""
        import tokenizers  # Here, so that `chunker --help` does without it.
        from tokenizers import normalizers

        self.definition, self.unknown_id = definition, unknown_id
        self._backend = backend = tokenizers.Tokenizer.from_str(definition)
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # So that "</s>" in a document is four characters.
        cleaning = [normalizers.Replace(tokenizers.Regex(INVISIBLE), ""), normalizers.NFKC()]
        own = [backend.normalizer] if backend.normalizer else []
        backend.normalizer = normalizers.Sequence(cleaning + own)

        pair = backend.encode("a", "a")
        first, second = pair.sequence_ids.index(0), pair.sequence_ids.index(1)
        length = pair.sequence_ids.count(0)
        cuts = [first, first + length, second, second + length]
        self._layout_ids = np.split(np.array(pair.ids), cuts)
        self._layout_types = np.split(np.array(pair.type_ids), cuts)
        self.special_count = len(pair.ids) - 2 * length

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[str, int | None]]:
        """The library's own pickle would forget that special tokens in a text are plain text."""
        return Tokenizer, (self.definition, self.unknown_id)

    def encode(self, text: str) -> tuple[Ints, Ints]:
        """Token ids, and the offset in `text` at which each token starts."""
        encoding = self._backend.encode(text, add_special_tokens=False)
        starts = [start for start, _ in encoding.offsets]
        return np.array(encoding.ids, np.int32), np.array(starts, np.int32)

    def encode_words(self, text: str) -> tuple[Ints, Ints]:
        """The same for words with one space before each, in parts that are encoded side by side."""
        parts = list(_PART.finditer(text))
        encodings = self._backend.encode_batch([p[0] for p in parts], add_special_tokens=False)
        ids = [token for encoding in encodings for token in encoding.ids]
        starts = [start for encoding in encodings for start, _ in encoding.offsets]
        shifts = np.repeat([part.start() for part in parts], list(map(len, encodings)))
        return np.array(ids, np.int32), np.add(starts, shifts).astype(np.int32)

    def pair(
        self, question: Ints, text: Ints, notes: tuple[Ints, Ints] | None = None
    ) -> EncoderInput:
        """`notes` are those of the question's tokens, and those of the text's."""
        before, _, between, _, after = self._layout_ids
        types = list(self._layout_types)
        types[1], types[3] = np.full(len(question), types[1][0]), np.full(len(text), types[3][0])
        start = len(before) + len(question) + len(between)
        ids = np.concatenate([before, question, between, text, after], dtype=np.int64)
        table = None
        if notes:
            table = np.zeros((len(ids), notes[1].shape[1]), np.int64)
            for first, rows in zip((len(before), start), notes, strict=True):
                table[first : first + len(rows)] = rows
        type_ids = np.concatenate(types, dtype=np.int64)
        return EncoderInput(ids, type_ids, slice(start, start + len(text)), table)

    @cached_property
    def is_english_only(self) -> bool:
        """It has English words whole, and must spell out those of other large languages."""
        english, foreign = (len(self.encode(s)[0]) / len(s.split()) for s in (_ENGLISH, _FOREIGN))
        return english < 1.15 and foreign > 2

    def clear_cache(self) -> None:
        """Some kinds of tokenizer remember the words that they have met."""
        if clear := getattr(self._backend.model, "_clear_cache", None):
            clear()

    def vocabulary(self) -> list[str]:
        """Each token's text, by id, as it would read after another word."""
        lead = int(self.encode("a")[0][0])
        pairs = [[lead, token] for token in range(self._backend.get_vocab_size())]
        return [text[1:] for text in self._backend.decode_batch(pairs)]
