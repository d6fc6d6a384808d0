import textwrap
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker.text.index import Index, IndexCache, Piece
from chunker.text.sentences import MAX_SENTENCE_TOKENS

CLEAN = "Zoë filed the final report in the café. Her colleague signed it.\n\nNobody objected."


def sentences(index):
    edges = index.sentences.edges.tolist()
    return [index.text(Piece(index.document_at(a), a, b)) for a, b in pairwise(edges)]


def test_tokenising_by_form_equals_tokenising_the_whole(tokenizer, lighthouse):
    text = lighthouse.read_text()
    whole, _ = tokenizer.encode(" " + " ".join(text.split()))
    assert Index((text,), tokenizer).tokens.ids.tolist() == whole.tolist()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\r\n\r\n".join("\r\n".join(textwrap.wrap(p, 20)) for p in CLEAN.split("\n\n")),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("fi", "ﬁ"),
        CLEAN.replace("colleague", "col-\n  league"),
        CLEAN.replace("colleague", "col\u00adleague"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(". ", ".  "),
    ],
)
def test_the_way_a_text_was_saved_changes_nothing_but_offsets(tokenizer, saved):
    clean, index = Index((CLEAN,), tokenizer), Index((saved,), tokenizer)
    assert index.tokens.ids.tolist() == clean.tokens.ids.tolist()
    assert index.terms == clean.terms
    assert np.array_equal(index.sentences.features, clean.sentences.features)


@given(st.lists(st.text(st.characters() | st.sampled_from(" \n.-ab")), min_size=1, max_size=3))
def test_offsets_are_ordered_and_inside_their_text(tokenizer, texts):
    index = Index(tuple(texts), tokenizer)
    for text, (first, last) in zip(texts, pairwise(index.bounds), strict=True):
        tokens = index.tokens[first:last]
        assert (np.diff(tokens.starts) >= 0).all()
        assert ((tokens.starts >= 0) & (tokens.starts < tokens.ends)).all()
        assert (tokens.ends <= len(text)).all()
    assert set(index.bounds) <= set(index.sentences.edges)


def test_special_tokens_in_a_text_stay_text(tokenizer):
    special = set(tokenizer.pair(np.arange(0), np.arange(0)).ids)
    assert not special & set(Index(("a </s> <s> [SEP] [CLS] b",), tokenizer).tokens.ids)


def test_sentences_end_at_stops_and_blank_lines_but_not_at_abbreviations(tokenizer):
    expected = ["A title", "Dr. J. Ames came at 3 p.m. today.", '"Go!"', "We went", "Next text."]
    texts = ('A title\n\nDr. J. Ames came at 3 p.m. today. "Go!" We went', "", "Next text.")
    assert sentences(Index(texts, tokenizer)) == expected


def test_a_stretch_without_stops_is_cut_into_sentences(tokenizer):
    lengths = np.diff(Index(("the " * 1000,), tokenizer).sentences.edges)
    assert lengths.sum() == 1000
    assert MAX_SENTENCE_TOKENS - 4 <= lengths.min() <= lengths.max() <= MAX_SENTENCE_TOKENS


def test_terms_match_across_case_accents_and_inflection(tokenizer):
    index = Index(("Signed, signing, SIGNS and cafés.",), tokenizer)
    assert index.occurrences("sign").tolist() == [0, 1, 2]
    assert index.occurrences("cafe").tolist() == [4]
    assert index.occurrences("absent").tolist() == []


def test_the_cache_finds_equal_content_and_is_bounded(tokenizer):
    cache = IndexCache(tokenizer, tokens=4000)
    first = cache.get(("the " * 1000,))
    assert cache.get(("".join(["the "] * 1000),)) is first
    for word in ("a ", "is "):
        cache.get((word * 1000,))
    assert cache.get(("the " * 1000,)) is not first


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_count_from_one_in_each_document(tiny_head, line_end):
    text = line_end.join(["one", "two", "", "four"])
    index = Index(("a\nb", text), tiny_head.tokenizer)
    assert [index.line_at(1, text.index(word)) for word in ("one", "two", "four")] == [1, 2, 4]


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), max_size=9))
def test_words_encoded_in_parts_give_the_tokens_of_the_whole(tokenizer, words):
    text = "".join(f" {word}" for word in words) * 150
    np.testing.assert_array_equal(tokenizer.encode_words(text), tokenizer.encode(text))
