import base64
import json
import random
import textwrap
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker.text import tokens
from chunker.text.index import Index, IndexCache, Piece
from chunker.text.sentences import MAX_SENTENCE_TOKENS
from chunker.text.words import WORD, to_terms

CLEAN = "Zoë filed the final report in the café. Her colleague signed it.\n\nNobody objected."


def sentences(index):
    edges = index.sentences.edges.tolist()
    return [index.text(Piece(index.document_at(a), a, b)) for a, b in pairwise(edges)]


def test_tokenising_by_form_equals_tokenising_the_whole(tokenizer, lighthouse):
    text = lighthouse.read_text().replace("#", "")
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
        own = index.tokens[first:last]
        assert (np.diff(own.starts) >= 0).all()
        assert ((own.starts >= 0) & (own.starts < own.ends)).all()
        assert (own.ends <= len(text)).all()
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


BLOB = random.Random(0).randbytes(30_000)


@pytest.mark.parametrize(
    "encoded",
    [
        base64.b64encode(BLOB).decode(),
        base64.urlsafe_b64encode(BLOB).decode(),
        base64.encodebytes(BLOB[: 57 * 500]).decode().replace("\n", "\r\n  "),
        json.dumps(base64.encodebytes(BLOB).decode())[1:-1],
        BLOB.hex(),
    ],
    ids=["base64", "for addresses", "wrapped", "in JSON", "hex"],
)
def test_encoded_data_is_left_out_and_a_checksum_is_not(tokenizer, encoded):
    before, after = f"Its sum is {BLOB[:64].hex()} ![a](data:image/png;base64,", ") Ida won."
    index = Index((before + encoded + after,), tokenizer)
    assert len(index.tokens) < 200
    assert sentences(index)[-1] == after
    assert len(index.occurrences(BLOB[:64].hex())) == 1


def test_groups_of_forms_and_cut_runs_lose_no_word(tokenizer, monkeypatch, lighthouse):
    text = lighthouse.read_text() + " " + "1,2;" * 6000
    whole = Index((text,), tokenizer)
    monkeypatch.setattr(tokens, "_GROUP_CHARACTERS", 100)
    grouped = Index((text,), tokenizer)
    np.testing.assert_equal(vars(grouped.tokens), vars(whole.tokens))
    assert [grouped.terms_by_id[term] for term in grouped.word_terms] == to_terms(
        WORD.findall(text)
    )
    np.testing.assert_equal(grouped.word_rows, whole.word_rows)


def test_a_huge_list_has_no_more_sentences_than_prose_and_keeps_its_real_ones(tokenizer):
    real = "Ida won the cup in May."
    index = Index(("a\n\n" * 200_000 + f"{real}\n\nb\n\nc", "d"), tokenizer)
    assert len(index.sentences) < 55_000
    assert sentences(index)[-3:] == [real, "b\n\nc", "d"]
