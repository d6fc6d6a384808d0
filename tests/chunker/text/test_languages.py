"""Other languages, and the tokenizers that come with them."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece
import transformers

from chunker import InputError, ModelError, Reader, pipeline
from chunker.data.examples import occurrences
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepare import open_inputs
from chunker.keywords.question import Question
from chunker.text.index import Index
from chunker.text.tokens import Mark
from chunker.text.words import WORD

GERMAN = (
    "Vor dem ersten Gebrauch muss der Behälter mit warmem Wasser gereinigt werden. "
    "Das Gerät schaltet sich nach zwanzig Minuten von selbst aus. Die Hauptstadt ist Berlin.\n\n"
)
FRENCH = "Avant la première utilisation, il faut nettoyer le réservoir avec de l'eau chaude.\n\n"
SPANISH = "El aparato se apaga solo después de veinte minutos, y no debe mojarse nunca.\n\n"
ENGLISH = "Wash the tank before you use it. The heater turns off after twenty minutes.\n\n"
CHINESE, THAI = "会议于周二在京都举行。", "เมืองหลวงของประเทศไทยคือกรุงเทพ"
TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "intermediate_size": 16,
}


def inputs_of(folder):
    return open_inputs(SpanEncoder(find_checkpoint(str(folder))))


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    """An XLM-R whose only tokenizer file is SentencePiece's."""
    folder, lines = tmp_path_factory.mktemp("xlm-r"), [GERMAN, ENGLISH, CHINESE, THAI, "< / > ?"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*lines, "京都 周二 会议 กรุงเทพ เมืองหลวง"] * 9),
        model_writer=(model := io.BytesIO()),
        vocab_size=200,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    config = transformers.XLMRobertaConfig(vocab_size=210, **TINY)
    transformers.XLMRobertaForQuestionAnswering(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def pieces(multilingual):
    return inputs_of(multilingual).tokenizer


def test_a_checkpoint_with_only_a_sentencepiece_model_answers(multilingual):
    (answer, *_) = Reader.load(multilingual).ask("Was ist die Hauptstadt?", GERMAN).answers
    assert (answer.kind, answer.text) == ("span", GERMAN[answer.start : answer.end])


def test_sentencepiece_takes_special_tokens_for_text(pieces):
    special = set(pieces.pair(np.arange(0), np.arange(0)).ids)
    assert not special & set(Index(("a </s> <s>b</s>",), pieces).tokens.ids)


def test_every_word_of_a_token_is_indexed(pieces):
    index = Index((CHINESE,), pieces)
    assert len(index.tokens) < len(CHINESE)
    assert [index.occurrences(word).tolist() for word in CHINESE[:-1]] == [[n] for n in range(10)]


def test_thai_has_words_that_a_question_and_an_answer_can_share(pieces):
    assert WORD.findall("กรุงเทพ 2024") == ["ก", "รุ", "ง", "เท", "พ", "2024"]
    assert occurrences(["กรุงเทพ"], [THAI]) == ((0, THAI.index("กรุงเทพ"), len(THAI)),)
    index = Index((THAI,), pieces)
    assert THAI.index("กรุงเทพ") in index.tokens.starts[index.tokens.marked(Mark.BOUNDARY)]
    assert all(len(index.occurrences(t)) for t in Question.parse("เมืองหลวง", index, pieces).terms)


@pytest.mark.parametrize("text", [GERMAN, ENGLISH])
def test_english_rules_apply_to_english_questions_alone(pieces, text):
    index = Index((text,), pieces)
    german = Question.parse("Was ist die Hauptstadt?", index, pieces)
    assert (german.wants_yes_or_no, german.kinds.any()) == (False, False)
    assert Question.parse("Was the tank washed?", index, pieces).wants_yes_or_no


@pytest.mark.parametrize("text", [GERMAN, GERMAN * 300, FRENCH * 9, (GERMAN + SPANISH) * 40])
def test_an_english_model_refuses_another_language(reader, text):
    with pytest.raises(InputError, match=r"not in English.*--model"):
        reader.ask("When does the heater turn off?", text)


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH * 9 + GERMAN * 2,
        ENGLISH * 9 + GERMAN * 9 + FRENCH * 9 + SPANISH * 9,
        "Jürgen Müller, Hauptstraße 9, Köln\nJosé García, Calle Mayor 3\n" * 30 + ENGLISH,
    ],
    ids=["quotations", "a manual in four languages", "names"],
)
def test_english_among_other_languages_is_answered(reader, text):
    assert "twenty minutes" in reader.ask("When does the heater turn off?", text).answers[0].text


def test_a_table_of_foreign_titles_is_answered(reader):
    rows = "".join(f"{1990 + n} | Sur la route de la dernière année {n}\n" for n in range(9))
    assert reader.ask("Which single came out in 1992?", f"Singles\n\nYear | Single\n{rows}").answers


def test_a_model_that_was_trained_here_may_have_learned_the_language(reader):
    head = reader.loop.head
    trained = replace(head, extras=replace(head.extras, identity="a run"))
    assert Reader(trained, reader.loop.navigator).ask("Was ist die Hauptstadt?", GERMAN).answers


def test_xlnet_is_refused_by_name(multilingual, tmp_path):
    shutil.copy(multilingual / "sentencepiece.bpe.model", tmp_path / "spiece.model")
    config = transformers.XLNetConfig(vocab_size=220, d_model=16, n_layer=1, n_head=1, d_inner=16)
    transformers.XLNetForQuestionAnsweringSimple(config).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="not supported: xlnet"):
        inputs_of(tmp_path)


def test_a_tokenizer_in_python_is_refused_by_name(tiny_checkpoint, tmp_path):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "copy")
    (folder / "tokenizer.json").rename(folder / "vocab.txt")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "ByT5Tokenizer"}))
    with pytest.raises(ModelError, match="ByT5Tokenizer is written in Python"):
        inputs_of(folder)
    with pytest.raises(ModelError, match="ByT5Tokenizer is written in Python"):
        pipeline(model=str(tiny_checkpoint), tokenizer=transformers.ByT5Tokenizer())
