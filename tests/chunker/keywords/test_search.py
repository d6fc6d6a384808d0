from dataclasses import replace

import numpy as np
import pytest

from chunker import InputError
from chunker.keywords.lexicon import Lexicon, term_vectors
from chunker.keywords.matches import CHANNELS, match
from chunker.keywords.question import Question
from chunker.keywords.search import Search
from chunker.keywords.shortlist import SENTENCES
from chunker.text.index import Index
from tests.toys import fill


def test_matches_on_a_worked_example(tokenizer):
    index = Index(("Ships\n\nThe red ship sank. It was red.\n\nA boat arrived.",), tokenizer)
    question = Question.parse("red ship", index, tokenizer)
    channels = match(question, index, Lexicon({}, {"ship": "boat 40"})).channels
    red, ship = (dict(zip(CHANNELS, channels[:, n].tolist(), strict=True)) for n in range(2))
    assert (red["here"], ship["here"]) == ([0, 1, 1, 0], [1, 1, 0, 0])
    assert red["phrase"] == ship["phrase"] == [0, 1, 0, 0]
    assert ship["one_before"] == ship["in_paragraph"] == [0, 0, 1, 0]
    assert ship["in_heading"] == [0, 0, 1, 1]
    assert ship["related"] == pytest.approx([0, 0, 0, 0.8])


@pytest.mark.parametrize(
    "typed",
    [
        "When did Ida join NASA?",
        "when did ida join nasa",
        "WHEN DID IDA JOIN NASA?",
        "  When did\nIda join NASA. ",
    ],
)
def test_a_hastily_typed_question_is_written_out(tokenizer, typed):
    index = Index(("In May, Ida was asked to join NASA.",), tokenizer)
    assert Question.parse(typed, index, tokenizer).text == "When did Ida join NASA?"


@pytest.mark.parametrize(
    ("typed", "message"),
    [("", "empty"), (" ?\n", "empty"), ("why " * 600, "128 tokens"), ("a" * 10**6, "128 tokens")],
    ids=["nothing", "no word", "600 words", "one huge word"],
)
def test_an_empty_or_endless_question_is_refused(tokenizer, typed, message):
    with pytest.raises(InputError, match=message):
        Question.parse(typed, Index(("Text.",), tokenizer), tokenizer)


def test_a_question_that_shares_no_word_is_still_searched_for(reader):
    text = fill(300) + "A physician purchased an automobile. " + fill(300)
    search = reader.loop.search("Which doctor bought cars?", (text,))
    assert "physician" in search.index.text(search.region(0))


def test_the_lexicon_relates_terms_whose_embeddings_are_close(tokenizer):
    vocabulary = [" ship", " boats", " cake", " bread", "ing"]
    table = np.array([[1, 0], [1, 0.1], [0, 1], [0.1, 1], [1, 0]])
    lexicon = Lexicon.build(
        [Index(("the the the ship",), tokenizer)] * 3, term_vectors(vocabulary, table)
    )
    assert list(lexicon.relatives("ship")) == ["boat"]
    assert lexicon.rarity("the") < lexicon.rarity("ship") < lexicon.rarity("unseen") == 1


@pytest.mark.parametrize(
    ("typed", "is_closed"),
    [
        ("is the tower high", True),
        ("Didn’t she leave when it rained that night?", True),
        ("In 1845, was it lit or not?", True),
        ("试用期可以延长吗？", True),
        ("Is it red or blue?", False),
        ("Can you tell me who won the cup?", False),
        ("Was he born in what year?", False),
        ("Who, if anyone, was there?", False),
        ("What, then, is it for?", False),
        ("Will Smith starred in which film of the nineties?", False),
        ("May 1945 saw which country surrender to the Allies?", False),
        ("Island of the lighthouse", False),
    ],
)
def test_a_yes_or_no_question_is_told_from_an_open_one(tokenizer, typed, is_closed):
    question = Question.parse(typed, Index(("Text.",), tokenizer), tokenizer)
    assert question.wants_yes_or_no == is_closed


def test_the_word_scorer_moves_probability_only_within_its_shortlist(reader, lighthouse):
    index, scorers = (
        reader.loop.indexes.get((lighthouse.read_text(),)),
        reader.loop.navigator.scorers,
    )
    question = Question.parse("Who made the lenses?", index, reader.loop.head.tokenizer)
    closer, plain = (
        Search(question, index, own, 96).probabilities
        for own in (scorers, replace(scorers, words=None))
    )
    assert closer.sum() == pytest.approx(1)
    assert 1 < np.count_nonzero(closer != plain) <= SENTENCES


def test_a_word_that_shares_its_token_with_the_next_is_in_the_lexicon(tiny_head):
    index = Index(("hay ひら",), tiny_head.tokenizer)  # Both kana are in one unknown token.
    assert Lexicon.build([index] * 3, {}).rarities.keys() == {"hay", "ひ", "ら"}
