"""An untrained pointer reader, on a checkpoint's embedding table or a file of word vectors."""

import shutil
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers
from tokenizers import models, normalizers, pre_tokenizers, processors

from chunker.arrays import Floats
from chunker.cache import cached_folder
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.module import SpanEncoder
from chunker.errors import InputError
from chunker.heads.pointer import PointerConfig, PointerReader
from chunker.storage import digest
from chunker_agents.recipes import PointerSettings
from chunker_knowledge.files import lines

_SPECIAL = _PAD, _UNKNOWN, _FIRST, _SEPARATOR = "[PAD]", "[UNK]", "[CLS]", "[SEP]"
_LONGEST = 512


def pointer_checkpoint(settings: PointerSettings, source: Checkpoint, seed: int) -> Checkpoint:
    """If `source` is a pointer reader already, training goes on from it."""
    if PointerConfig.model_type in (source.folder / "config.json").read_text():
        return source
    file = Path(settings.vectors).expanduser() if settings.vectors else None

    def build(folder: Path) -> None:
        if file:
            words, table = read_vectors(file, settings.most_words)
            _word_tokenizer(words).save_pretrained(folder)
        else:
            table = SpanEncoder(source, to_train=True).embedding_table()
            for own in source.tokenizer_files:
                shutil.copyfile(own, folder / own.name)
        torch.manual_seed(seed)
        config = PointerConfig(vocab_size=len(table), vector_size=table.shape[1])
        config.update(settings.model_dump(include={"layers", "gated", "marks_matches"}))
        reader, centred = PointerReader(config), table - table.mean(axis=0)
        reader.word_vectors.weight.data = torch.from_numpy(centred / centred.std())
        reader.save_pretrained(folder)

    origin = file.stat().st_mtime_ns if file and file.exists() else source.fingerprint
    folder = cached_folder(f"pointers/{digest(settings, origin, seed)}", build)
    return Checkpoint(str(folder), folder)


def read_vectors(file: Path, most: int) -> tuple[list[str], Floats]:
    """The first `most` words in GloVe's format, after the special tokens, whose vectors are 0."""
    vectors: dict[str, Floats] = {}
    size = 0
    for number, line in enumerate(lines(file), 1):
        fields = line.strip("\n\t ").replace("\t", " ").split(" ")
        if not line.strip() or (number == 1 and len(fields) == 2):  # word2vec's header.
            continue
        size = size or len(fields) - 1
        try:
            vector = np.array(fields[-size:], np.float32)
            if len(fields) <= max(size, 1) or not np.isfinite(vector).all():
                raise ValueError
        except ValueError:
            raise InputError(
                f"{file}, line {number}: this is not a word and {size} numbers"
            ) from None
        vectors.setdefault(" ".join(fields[:-size]).lower(), vector)  # Some words have spaces.
        if len(vectors) == most:
            break
    if len(vectors) < 2:
        raise InputError(f"{file} has no word vectors")
    return [*_SPECIAL, *vectors], np.stack([*[np.zeros(size, np.float32)] * 4, *vectors.values()])


def _word_tokenizer(words: list[str]) -> transformers.PreTrainedTokenizerFast:
    ids = {word: number for number, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(models.WordLevel(ids, _UNKNOWN))
    tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(
        (_SEPARATOR, ids[_SEPARATOR]), (_FIRST, ids[_FIRST])
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, unk_token=_UNKNOWN, pad_token=_PAD, model_max_length=_LONGEST
    )
