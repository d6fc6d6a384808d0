from dataclasses import replace

import pytest

from chunker import InputError
from chunker.reading.actions import Skim, Strides
from chunker.reading.assessment import MEMORY
from chunker.reading.episode import Episode
from chunker.reading.loop import BATCH
from chunker.reading.plans import Sweep
from chunker.reading.policies import Planned, Threshold, top_k
from chunker.text.index import Piece
from tests.toys import haystack, needle_loop


@pytest.fixture
def loop(tiny_head):
    return needle_loop(tiny_head)


def search_for(loop, example):
    return loop.search(example.question, example.texts)


def starts(episode):
    return [visit.window[0].start for visit in episode.trail]


def play(loop, episode, *names):
    loop.advance([episode])
    for name in names:
        episode.act(episode.actions.names.index(name))
        loop.advance([episode])
    return episode


def test_strides_start_at_zero_clamp_reread_and_end_after_six_reads(loop):
    episode = Episode(search_for(loop, haystack(100, length=160)), Strides())
    play(loop, episode, "-16", "+48", "+64", "-16")
    assert episode.mask.all()
    assert not episode.done
    play(loop, episode, "+16")
    assert starts(episode) == [0, 0, 48, 96, 80, 96]
    assert episode.done
    assert [read.window[0].start for read in episode.memory] == [0, 48, 80, 96]


def test_skim_masks_rereads_and_charges_for_a_masked_action(loop):
    episode = play(loop, Episode(search_for(loop, haystack(300)), Skim()), "+16")
    assert episode.mask.tolist() == [False, True, True, True, True, True, True]
    play(loop, episode, "-16")
    assert (starts(episode), episode.paid_reads) == ([0, 16], 3)
    play(loop, episode, "stop")
    assert (episode.done, episode.paid_reads) == (True, 3)
    with pytest.raises(RuntimeError):
        episode.act(0)


def test_only_stop_is_legal_once_a_short_text_is_read(loop):
    episode = play(loop, Episode(search_for(loop, haystack(3, length=10)), Skim()))
    assert episode.mask.tolist() == [False] * 6 + [True]


def test_a_trained_skim_strides_only_from_the_regions_that_it_practised(loop):
    for moves, may_stride in [
        ((), True),
        (("jump",), True),
        (("+16",), False),
        (("jump",) * 2, False),
    ]:
        episode = Episode(search_for(loop, haystack(300)), Skim(stride_origins=2))
        assert play(loop, episode, *moves).mask[:5].any() == may_stride


def test_a_long_question_takes_room_from_the_window(loop):
    settings = replace(loop.navigator.settings, window=448)
    loop.navigator = replace(loop.navigator, settings=settings)
    episode = play(loop, Episode(loop.search("hay " * 120, haystack(0).texts), Skim()))
    assert episode.trail[0].window == (Piece(0, 0, 384),)


def test_digests_grow_only_as_far_as_a_long_question_leaves_room(loop):
    settings = replace(loop.navigator.settings, window=256, digests=True)
    loop.navigator = replace(loop.navigator, settings=settings)
    episode = Episode(loop.search("hay " * 120, haystack(0).texts), Skim())
    play(loop, episode, "jump", "jump")
    ranges = [(piece.start, piece.end) for visit in episode.trail for piece in visit.window]
    assert ranges == [(0, 256), (0, 384), (384, 640)]


def test_a_menu_masks_every_other_window(loop):
    episode = Episode(search_for(loop, haystack(300)), Skim(), menu={(Piece(0, 32, 96),)})
    assert play(loop, episode).mask.tolist() == [False, False, True, False, False, False, True]


def test_baselines_read_what_they_promise(loop):
    search = search_for(loop, haystack(150))
    for policy, expected in [(top_k(5), [0, 64, 128, 192, 256]), (Threshold(0.5), [0, 64, 128])]:
        episode = Episode(search, policy.actions)
        loop.run([episode], policy)
        assert starts(episode) == expected
        assert episode.best[0] == Piece(0, 150, 151)


@pytest.mark.parametrize("needle_at", [0, 2500, 4999])
def test_reading_everything_finds_any_needle_in_bounded_memory(loop, needle_at):
    episode = Episode(search_for(loop, haystack(needle_at, length=5000)), Sweep())
    loop.run([episode], Planned(Sweep()))
    assert episode.best[0] == Piece(0, needle_at, needle_at + 1)
    assert len(episode.memory) == MEMORY < len(episode.trail)
    assert max(loop.head.encoder.batches) == BATCH


def test_a_step_longer_than_the_window_is_refused(loop):
    with pytest.raises(InputError, match="step of 80"):
        Episode(search_for(loop, haystack(0)), Sweep(step=80))


def test_a_window_of_several_pieces_gives_spans_within_one_piece(loop):
    search = loop.search("Where?", ("hay " * 50, "hay needle hay"))
    (read,) = loop.read([(search, (Piece(0, 10, 20), Piece(1, 50, 53)))])
    assert read.spans[0] == Piece(1, 51, 52)
    assert all(span.end <= 20 or span.start >= 50 for span in read.spans)


def test_text_without_spaces_gives_exactly_the_chosen_characters(tiny_head):
    loop = needle_loop(tiny_head, "京都")
    episode = play(loop, Episode(loop.search("在?", ("会议于周二在京都举行。",)), Skim()))
    assert episode.search.index.characters(episode.best[0]) == (6, 8)
