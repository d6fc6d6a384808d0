"""Teach the keyword scorer to find the answer's sentence. This needs no encoder read."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from chunker.arrays import Array
from chunker.data.examples import Example
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.matches import MAX_TERMS, match
from chunker.keywords.question import Question
from chunker.navigator.keyword_scorer import KeywordScorer
from chunker.progress import track
from chunker.text.index import Index, IndexCache
from chunker_agents.supervised import Table, fit, surprise, to_table

HARD_RIVALS, RANDOM_RIVALS = 32, 16
"""A row holds the sentences that best match the question, and a sample of the rest."""


def train_keywords(
    scorer: KeywordScorer,
    examples: Sequence[Example],
    indexes: IndexCache,
    lexicon: Lexicon,
    epochs: int,
    rng: np.random.Generator,
    rate: float = 1.0,
) -> None:
    """`rate` multiplies the learning rate."""

    def row(example: Example) -> dict[str, Array]:
        index = indexes.get(example.documents)
        question = Question.parse(example.question, index, indexes.tokenizer)
        return _row(example, question, index, lexicon, rng)

    def loss(batch: Table) -> Tensor:
        (scores,) = scorer.forward(*(batch[n] for n in ("channels", "terms", "sentences", "kinds")))
        return surprise(scores + batch["log_weight"], batch["gold"])

    table = to_table(map(row, track(examples, "Matching keywords")))
    fit(
        scorer,
        loss,
        table,
        epochs=epochs,
        batch_size=64,
        learning_rate=5e-3 * rate,
        weight_decay=0.02,
        title="Training the keyword scorer",
    )


def _row(
    example: Example, question: Question, index: Index, lexicon: Lexicon, rng: np.random.Generator
) -> dict[str, Array]:
    matches = match(question, index, lexicon)
    gold = np.zeros(len(index.sentences), bool)
    for span in example.spans:
        piece = index.piece_at(*span)
        gold[index.sentences.of_token[min(piece.start, len(index.tokens) - 1)]] = True

    order = np.argsort(-(matches.coverage + 2 * gold), kind="stable")
    hard, rest = order[:HARD_RIVALS], order[HARD_RIVALS:]
    sampled = rng.permutation(rest)[:RANDOM_RIVALS]
    chosen = np.resize(np.concatenate([hard, sampled]), HARD_RIVALS + RANDOM_RIVALS)
    # A sampled sentence stands for several, so the softmax estimates the whole document's.
    log_weight = np.full(len(chosen), -1e4)
    log_weight[: len(hard)] = 0
    log_weight[len(hard) :][: len(sampled)] = np.log(max(len(rest) / RANDOM_RIVALS, 1))
    padding = (0, MAX_TERMS - len(matches.weights))
    return {
        "channels": np.pad(matches.channels[:, :, chosen], ((0, 0), padding, (0, 0))),
        "terms": np.pad(matches.term_features, (padding, (0, 0))),
        "sentences": index.sentences.features[chosen],
        "kinds": question.kinds,
        "log_weight": log_weight,
        "gold": gold[chosen],
    }
