"""Knowledge in the reader and in the keywords."""

import shutil

import numpy as np
import pytest
import torch

from chunker import Reader
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.module import SpanEncoder
from chunker.encoder.protocol import padded
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.matches import match
from chunker.keywords.question import Question
from chunker.keywords.shortlist import LINKS, shortlist
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import DEFAULT, load_lexicon
from chunker.text.index import Index, Piece
from chunker_agents.joint_recipe import Job
from chunker_agents.knowledge_building import build_knowledge
from chunker_agents.recipes import load_recipe
from chunker_agents.thesaurus import with_knowledge
from chunker_agents.training import train
from chunker_knowledge.base import KnowledgeBase
from chunker_knowledge.names import Names
from tests.data_files import save_json


def with_head(checkpoint, *folders):
    _, recipe = load_recipe("knowledge", {"length": 128})
    bases = [KnowledgeBase.load(folder).concepts() for folder in folders]
    return Job(recipe, find_checkpoint(str(checkpoint)), DEFAULT, "test", bases).model().eval()


def spans(encoder, inputs):
    return encoder(**{name: torch.from_numpy(x) for name, x in padded(inputs).items()})[0]


def test_the_head_starts_as_the_identity(tiny_checkpoint, small_knowledge):
    model = with_head(tiny_checkpoint, small_knowledge, small_knowledge)
    given = model.inputs.of_texts("Where is York?", "The ferry is in New York.")
    assert given.notes.any()
    plain = SpanEncoder(find_checkpoint(str(tiny_checkpoint)))
    torch.testing.assert_close(spans(model.encoder, [given]), spans(plain, [given]))


def test_padding_and_batch_mates_change_nothing(tiny_checkpoint, small_knowledge):
    model = with_head(tiny_checkpoint, small_knowledge)
    torch.nn.init.normal_(model.encoder.heads.knowledge.widen.weight)
    short, long = (model.inputs.of_texts("Where?", "York " * count) for count in (1, 9))
    together = spans(model.encoder, [short, long])[:1, : len(short.ids)]
    torch.testing.assert_close(together, spans(model.encoder, [short]), atol=1e-4, rtol=1e-4)


def test_a_document_is_matched_once(tiny_checkpoint, small_knowledge, monkeypatch):
    inputs, matched, find = with_head(tiny_checkpoint, small_knowledge).inputs, [], Names.find
    monkeypatch.setattr(Names, "find", lambda self, text: matched.append(text) or find(self, text))
    index = Index(("the the", text := "the hay the needle"), inputs.tokenizer)
    for asked in ("Where?", "Is it?"):
        question = Question.parse(asked, index, inputs.tokenizer)
        given = inputs.of_window(question, index, (Piece(1, 3, 6),))
        assert given.notes[given.text].any(axis=1).tolist() == [True, False, True]
    assert matched.count(text) == 1


def test_a_reader_finds_a_city_that_only_its_knowledge_knows(tiny_checkpoint, tmp_path):
    rng = np.random.default_rng(0)
    names = ["".join(word) for word in rng.choice(list("bcfhjklmpqrtvwxz"), (80, 3))]
    cities, others = names[:40], names[40:]
    kinds = {"city": cities, "river": others}
    rows = [f"{name}\tgeneralizations\t{kind}\n" for kind in kinds for name in kinds[kind]]
    (tmp_path / "t.tsv").write_text("".join(rows))
    build_knowledge([str(tmp_path / "t.tsv")], tmp_path / "base", 1, 0.9, 0)

    def story(number):
        return " ".join(rng.permutation([cities[number], *rng.choice(others, 4), "hay", "the"]))

    asked = [
        {"question": "Where?", "document": story(n % 30), "answers": [cities[n % 30]]}
        for n in range(120)
    ]
    settings = {"model": str(tiny_checkpoint), "knowledge": str(tmp_path / "base"), "steps": 40}
    settings |= {"length": 128, "head_learning_rate": 1e-2, "warm_up_share": 1, "micro_batch": 8}
    train(
        *load_recipe("knowledge", settings), [save_json(tmp_path / "q.json", asked)], tmp_path / "m"
    )
    shutil.rmtree(tmp_path / "base")
    reader = Reader.load(tmp_path / "m")
    assert (reader.loop.head.folder / "encoder.onnx").exists()
    assert [reader.ask("Where?", story(n)).answers[0].text for n in range(30, 40)] == cities[30:]


def test_the_word_scorer_is_shown_synonyms_and_the_category_asked_for(small_knowledge, tokenizer):
    lexicon = with_knowledge(Lexicon({}, {}), [KnowledgeBase.load(small_knowledge)])
    index = Index(("A packet left the Hudson for New York.",), tokenizer)
    question = Question.parse("Which city has a ferry?", index, tokenizer)
    matches = match(question, index, lexicon)
    given = shortlist(question, index, lexicon, matches, np.zeros(1, np.float32)).inputs
    assert np.flatnonzero(given["words"][:, -1]).tolist() == [6, 7]
    synonym = LINKS.index("synonym")
    assert np.flatnonzero(given["strengths"][:, synonym]).tolist() == [1]
    assert matches.terms[given["links"][1, synonym]] == "ferri"


@pytest.mark.parametrize("on", [True, False])
def test_the_policy_recipes_parts_can_be_switched(
    four_questions, tiny_checkpoint, small_knowledge, tmp_path, on
):
    settings = {"model": str(tiny_checkpoint), "steps": 64, "agent": "reinforce"}
    settings |= {"keywords": on, "position_weights": on, "knowledge": str(small_knowledge) * on}
    train(*load_recipe("policy", settings), [four_questions], tmp_path)
    modules = NavigatorModules.load(tmp_path)
    assert (modules.words is not None) == on == ("citi" in load_lexicon(tmp_path).members)
    assert modules.value.position_weights.any() == on
    assert modules.value.standard_keywords(torch.full((19,), 9.0)).any() == on
