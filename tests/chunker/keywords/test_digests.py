import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from chunker.keywords.digests import digests
from chunker.text.index import Index, Piece, window_rows

paragraphs = st.lists(st.integers(1, 150), max_size=12)


@given(st.lists(paragraphs, min_size=1, max_size=3).filter(any), st.integers(0, 9))
def test_digests_fit_never_repeat_and_cover_everything(tiny_head, documents, seed):
    texts = tuple("\n\n".join("hay " * words for words in lengths) for lengths in documents)
    index = Index(texts, tiny_head.tokenizer)
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(len(index.sentences)))
    first, *later = windows = list(digests(index, probabilities, 64, 128))
    assert len(set(windows)) == len(windows)
    assert 0 < len(window_rows(first)) <= 64
    assert all(0 < len(window_rows(window)) <= 128 for window in later)
    assert set(np.concatenate(list(map(window_rows, windows)))) == set(range(len(index.tokens)))
    for window in windows:
        assert (np.diff(window_rows(window)) > 0).all()
        assert all(index.document_at(p.start) == index.document_at(p.end - 1) for p in window)


def test_the_second_digest_adds_context_and_rivals_to_the_first(tiny_head):
    index = Index(("\n\n".join(["hay " * 32] * 40),), tiny_head.tokenizer)
    probabilities = np.full(40, 1e-4)
    probabilities[[30, 10, 20]] = 0.6, 0.3, 0.05
    first, second, third, *_ = digests(index, probabilities, 64, 128)
    assert first == (Piece(0, 320, 352), Piece(0, 960, 992))
    assert second == (Piece(0, 320, 352), Piece(0, 640, 672), Piece(0, 928, 992))
    assert not set(window_rows(third)) & set(window_rows(second))
