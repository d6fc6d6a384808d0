"""Teach the word scorer where in a shortlist the answer starts. This needs no encoder read."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from chunker.arrays import Array, Floats
from chunker.data.examples import Example
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.question import Question
from chunker.keywords.search import Scorers
from chunker.keywords.shortlist import INPUTS, SENTENCES, WORDS, shortlist
from chunker.navigator.word_scorer import VECTOR_LEVELS, VECTOR_SIZE, WordScorer
from chunker.progress import track
from chunker.text.index import IndexCache
from chunker_agents.supervised import Table, fit, surprise, to_table

_WORD_LOSS = 0.5
_VECTOR_DROPOUT = 0.2


def fill_vectors(scorer: WordScorer, lexicon: Lexicon, vectors: dict[str, Floats]) -> None:
    """The principal components of the encoder's embeddings, for the lexicon's terms."""
    if len(known := [term for term in lexicon.rows if term in vectors]) > VECTOR_SIZE:
        table = torch.from_numpy(np.stack([vectors[term] for term in known]))
        components = torch.linalg.svd(table - table.mean(dim=0), full_matrices=False).U
        levels = components[:, :VECTOR_SIZE] * len(known) ** 0.5 * VECTOR_LEVELS
        rows = [lexicon.rows[term] for term in known]
        scorer.vectors[rows, : levels.shape[1]] = levels.round().clamp(-127, 127).to(torch.int8)


def train_words(
    scorer: WordScorer,
    examples: Sequence[Example],
    indexes: IndexCache,
    scorers: Scorers,
    epochs: int,
    rate: float = 1.0,
) -> None:
    """`scorers` make the shortlists. One without the answer teaches nothing."""
    rows = (_row(example, indexes, scorers) for example in track(examples, "Making shortlists"))
    if table := to_table(row for row in rows if row["gold_words"].any()):
        fit(
            scorer,
            partial(_loss, scorer),
            table,
            epochs=epochs,
            batch_size=32,
            learning_rate=5e-3 * rate,
            weight_decay=0.1,
            title="Training the word scorer",
        )


def _row(example: Example, indexes: IndexCache, scorers: Scorers) -> dict[str, Array]:
    index = indexes.get(example.documents)
    question = Question.parse(example.question, index, indexes.tokenizer)
    listed = shortlist(question, index, scorers.lexicon, *scorers.score_sentences(question, index))
    sentences, words = np.zeros(SENTENCES, bool), np.zeros(WORDS, bool)
    for span in example.spans:
        start = min(index.piece_at(*span).start, len(index.tokens) - 1)
        if (holds := listed.sentences == index.sentences.of_token[start]).any():
            sentences[: len(holds)] |= holds
            words[min(int(np.searchsorted(listed.tokens, start)), len(listed.tokens) - 1)] = True
    small = {name: listed.inputs[name].astype(np.int8) for name in ("links", "owners")}
    return {**listed.inputs, **small, "gold_sentences": sentences, "gold_words": words}


def _loss(scorer: WordScorer, batch: Table) -> Tensor:
    batch["rows"] *= torch.rand(batch["rows"].shape) > _VECTOR_DROPOUT
    sentences, words = scorer.forward(*(batch[name] for name in INPUTS))
    word_loss = surprise(words, batch["gold_words"])
    return surprise(sentences, batch["gold_sentences"]) + _WORD_LOSS * word_loss
