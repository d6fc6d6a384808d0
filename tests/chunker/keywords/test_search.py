import numpy as np
import pytest

from chunker import InputError
from chunker.keywords.lexicon import Lexicon, term_vectors
from chunker.keywords.matches import CHANNELS, match
from chunker.keywords.question import Question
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
