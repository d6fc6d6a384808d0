"""The keywords after a hop: the names in the evidence, and what of the question it leaves open."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chunker.arrays import Floats
from chunker.keywords.search import Search, shares
from chunker.text.words import WORD, mend, to_terms

_TITLE_BONUS, _TITLE_REACH = 5.0, 3
_RARE = 0.9


def bridged(search: Search, evidence: Sequence[int], unread: Floats) -> Floats:
    """Each sentence's probability of being the next hop from the `evidence` sentences."""
    index, question, lexicon = search.index, search.question, search.scorers.lexicon
    words = WORD.findall(mend(" ".join(index.text(index.sentence(n)) for n in evidence)))
    found = dict(zip(to_terms(words), words, strict=True))
    wanted = {t: w for t, w in zip(question.terms, question.words, strict=True) if t not in found}
    wanted |= {
        term: word
        for term, word in found.items()
        if term not in question.terms and (word[0].isupper() or lexicon.rarity(term) >= _RARE)
    }
    hop = replace(question, terms=list(wanted), words=list(wanted.values())) if wanted else question
    _, scores = search.scorers.score_sentences(hop, index)

    # A section whose title has just been mentioned is where a bridge most often leads.
    sentences, count = index.sentences, len(index.sentences)
    mentions = np.concatenate([index.occurrences(term) for term in {*found, *question.terms}])
    mentioned = np.bincount(sentences.of_token[index.word_rows[mentions]], minlength=count)
    lengths = np.bincount(sentences.of_token[index.word_rows], minlength=count).clip(min=1)
    nearness = np.exp((sentences.heading - np.arange(count)) / _TITLE_REACH)
    bonus = _TITLE_BONUS * (mentioned / lengths)[sentences.heading] ** 2 * nearness
    return shares(scores + bonus + np.log(unread + 1e-12))
