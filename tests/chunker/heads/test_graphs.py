"""Edges on worked sentences, from real parses."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from chunker import ModelError
from chunker.heads.graphs import Parse
from chunker.notes import syntax
from chunker.notes.sentences import SentenceNumbers
from chunker.text.index import Index, Piece

ENGLISH, CHINESE = "en_core_web_sm", "zh_core_web_sm"
TEXT = "Marie Curie discovered radium in Paris. The people of\nParis honoured her."

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, (ENGLISH, CHINESE))), reason="spaCy's small models are not installed"
)


class Worked:
    def __init__(self, text, tokenizer, parser=ENGLISH):
        self.index = index = Index((text,), tokenizer)
        window = (Piece(0, 0, len(index.tokens)),)
        self.parse = Parse(torch.from_numpy(syntax.Syntax(parser).of_window(index, window))[None])
        self.sentences = torch.from_numpy(SentenceNumbers().of_window(index, window)).T

    def names(self, nodes):
        rows = [np.flatnonzero(node) for node in nodes[0] if node.any()]
        return [self.index.text(Piece(0, row[0], row[-1] + 1)) for row in rows]

    def neighbours(self, name, nodes, edges):
        names = self.names(nodes)
        return [names[n] for n in np.flatnonzero(edges[0, names.index(name)])]


def test_word_edges(tokenizer):
    worked = Worked(TEXT, tokenizer)

    def around(word, kind, hops=1):
        return worked.neighbours(word, worked.parse.words, worked.parse.word_edges([kind], hops))

    assert around("Curie", "dependency") == ["Marie", "discovered"]
    assert around("Marie", "dependency", hops=2) == ["Curie", "discovered"]
    assert "people" not in around("Marie", "dependency", hops=6)
    assert around("discovered", "part_of_speech") == ["honoured"]
    assert around("in", "part_of_speech") == []


def test_the_four_kinds_of_element_edge(tokenizer):
    worked = Worked(TEXT, tokenizer)
    elements = worked.parse.elements
    assert worked.names(elements) == ["Marie Curie", "radium", "Paris", "people", "Paris"]
    vectors = torch.eye(elements.shape[1])[None]
    vectors[0, 3] = vectors[0, 0] + 0.3 * vectors[0, 3]

    def around(name, kind):
        edges = worked.parse.element_edges([kind], worked.sentences, vectors)
        return worked.neighbours(name, elements, edges)

    assert around("Marie Curie", "sentence") == ["radium", "Paris"]
    assert (around("Paris", "string"), around("radium", "string")) == (["Paris"], [])
    assert around("Marie Curie", "similarity") == ["people"]
    assert around("Marie Curie", "dependency") == ["radium"]


def test_chinese_words_join_their_characters(tiny_head):
    worked = Worked("会议于周二在京都举行。", tiny_head.tokenizer, CHINESE)
    words = worked.parse.words
    assert worked.names(words) == ["会议", "于", "周二", "在", "京都", "举行", "。"]
    assert worked.neighbours("会议", words, worked.parse.word_edges(["dependency"], 1)) == ["举行"]


def test_only_what_is_read_is_parsed_and_only_once(tiny_head, monkeypatch):
    parsed, table = [], syntax._table
    monkeypatch.setattr(syntax, "_table", lambda parse: parsed.append(parse.text) or table(parse))
    index = Index(("An ox slept. An elk ran. A yak sang.",), tiny_head.tokenizer)
    for _ in range(2):
        syntax.Syntax(ENGLISH).of_window(index, (index.sentence(1),))
    assert parsed == ["An elk ran."]


@given(st.text(min_size=1, max_size=60), st.integers(0, 5))
def test_any_stretch_of_any_text_gets_a_row_a_token(reader, text, cut):
    index = Index((f"{text} and so on, until it ends",), reader.loop.head.tokenizer)
    notes = syntax.Syntax(ENGLISH).of_window(index, (Piece(0, cut, len(index.tokens)),))
    assert len(notes) == len(index.tokens) - cut
    assert notes[:, 1].max() <= notes[:, 0].max()


def test_a_missing_parser_gets_the_command_that_mends_it():
    with pytest.raises(ModelError, match="python -m spacy download xx_absent"):
        syntax.load_parser("xx_absent")
