import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from chunker.keywords.regions import GRID, Regions
from chunker.text.index import Index, Piece


def regions(head, lengths, window=64, seed=0):
    index = Index(tuple("hay " * length for length in lengths), head.tokenizer)
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(len(index.sentences)))
    return Regions(index, probabilities, window)


@given(st.lists(st.integers(0, 400), min_size=1, max_size=4).filter(any), st.integers(0, 9))
def test_windows_cover_everything_on_the_grid_within_documents(tiny_head, lengths, seed):
    space = regions(tiny_head, lengths, seed=seed)
    for pieces in (list(space.best_first()), space.tiles(48)):
        assert len(set(pieces)) == len(pieces)
        covered = np.zeros(sum(lengths), bool)
        for piece in pieces:
            first, last = space.index.bounds[piece.document : piece.document + 2]
            assert first <= piece.start < piece.end <= min(last, piece.start + 64)
            assert (piece.start - first) % GRID == 0
            covered[piece.start : piece.end] = True
        assert covered.all()


def test_regions_centre_the_likeliest_sentences_in_turn(tiny_head):
    index = Index(("\n\n".join(["hay " * 16] * 40),), tiny_head.tokenizer)
    probabilities = np.full(40, 1e-4)
    probabilities[[30, 10]] = 0.6, 0.3
    ranked = Regions(index, probabilities, 48).best_first()
    assert [next(ranked), next(ranked)] == [Piece(0, 464, 512), Piece(0, 144, 192)]


def test_a_stride_clamps_to_its_own_document(tiny_head):
    space = regions(tiny_head, [100, 100])
    assert space.shifted(Piece(1, 100, 164), -16) == Piece(1, 100, 164)
    assert space.shifted(Piece(0, 0, 64), 64) == Piece(0, 48, 100)
