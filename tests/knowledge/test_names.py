import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker_knowledge.names import Names

NAMES = "city|New York|York|attorney general|stop|make|mouse|in|WHO|St. Louis|Zoë|京都|Acme Corp."
TABLE = Names.of((name, number) for number, name in enumerate(NAMES.split("|")))


def found(text):
    starts, ends, entries = TABLE.find(text)
    names = [NAMES.split("|")[TABLE.meanings(entry)[0]] for entry in entries]
    return [(text[start:end], name) for start, end, name in zip(starts, ends, names, strict=True)]


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("Cities", "city"),
        ("attorneys general", "attorney general"),
        ("attorney-generals", "attorney general"),
        ("stopped", "stop"),
        ("making", "make"),
        ("mice", "mouse"),
        ("NEW\r\nYORK", "New York"),
        ("St Louis", "St. Louis"),
        ("Zoe\u0308", "Zoë"),
        ("ci\u00adty", "city"),
        ("京都", "京都"),
        ("WHO", "WHO"),
        ("Acme Corp", "Acme Corp."),
    ],
)
def test_a_name_is_found_however_it_is_inflected_or_spelt(phrase, name):
    assert found(f"See {phrase} now")[0] == (phrase, name)


@pytest.mark.parametrize("text", ["", "who is in", "citizen maker", "attorney, general"])
def test_stop_words_and_look_alikes_name_nothing(text):
    assert found(text) == []


@pytest.mark.parametrize("text", ["It is new. York", "New\n\nYork", "New; York"])
def test_no_name_reaches_across_a_stop(text):
    assert found(text) == [("York", "York")]


def test_tokens_get_the_longest_names_concepts_first():
    names = Names.of([("york", 5), ("york", 3), ("york", 4), ("new york", 9), ("new york", 3)])
    table = names.candidates("in New York", np.array([0, 3, 7, 9]), most=3)
    assert table.tolist() == [[-1, -1, -1], [9, 3, -1], [9, 3, 5], [9, 3, 5]]


WORDS = st.lists(st.sampled_from(["ox", "elk", "yak"]), min_size=1, max_size=4).map(" ".join)


@given(st.lists(WORDS, unique=True), st.lists(WORDS).map(" ".join))
def test_it_finds_what_trying_every_name_everywhere_finds(names, text):
    table = Names.of((name, number) for number, name in enumerate(names))
    mentions = [(s, e, *table.meanings(n)) for s, e, n in zip(*table.find(text), strict=True)]
    assert sorted(mentions) == sorted(
        (start, start + len(name), number)
        for number, name in enumerate(names)
        for start in range(len(text))
        if f" {text} ".startswith(f" {name} ", start)
    )


@given(st.text())
def test_any_text_can_be_matched(text):
    table = TABLE.candidates(f"{text} ; York", np.arange(len(text) + 4), most=2)
    assert table[-1].tolist() == [2, -1]
