import re
from dataclasses import replace

import pytest

from chunker import InputError, Reader
from chunker.data.dataset import Dataset, load_examples
from chunker.evaluation import predict, score_reader
from tests.data_files import HOTPOT, save_json, save_lines
from tests.toys import haystack, needle_loop


def line(question, document, *answers):
    return {"question": question, "document": document, "answers": answers}


def test_a_reader_declines_only_where_that_can_be_right(reader, tmp_path):
    unlikely = line("What is the boiling point of lead?", "Oslo", "Oslo")
    for others, expected in [([], "Oslo"), ([line("Who drew?", "Ida won.")], "")]:
        dataset = Dataset(save_lines(tmp_path / "data", [unlikely, *others]))
        assert next(predict(reader, dataset))[1].text == expected


def test_the_answers_sentence_is_given_as_evidence(reader, tmp_path):
    ((_, prediction),) = predict(reader, Dataset(save_json(tmp_path / "data", HOTPOT)))
    assert (prediction.text, prediction.facts) == ("Oslo", (("Museum", 1),))


def test_a_question_that_cannot_be_asked_is_counted_and_fails_no_other(reader, tmp_path, caplog):
    good, chinese = line("Who won?", "Ida won.", "Ida"), line("Where?", "会议在京都。", "京都")
    lines = [good, chinese, line("why " * 600, "Ida won.", "Ida"), line("Who?", "", "Ida")]
    figures = score_reader(reader, Dataset(save_lines(tmp_path / "data", lines)))
    assert (figures["total"], figures["exact"], figures["mean_reads"]) == (4, 25, 1)
    assert "2 could not be asked" in caplog.text
    with pytest.raises(InputError, match=r"question 1: .*--model"):
        score_reader(reader, Dataset(save_lines(tmp_path / "data", [chinese])))


def test_an_interrupted_run_does_not_read_again(tiny_head, tmp_path):
    loop = needle_loop(tiny_head)
    head = replace(loop.head, folder=tmp_path)
    lines = [line("Where?", haystack(n, 100).texts[0], "needle") for n in range(40)]
    dataset = Dataset(save_lines(tmp_path / "data", lines))

    def answers():
        return predict(Reader(head, loop.navigator).for_data_sets(), dataset, "full")

    next(answers())
    before = sum(head.encoder.batches)
    assert [given.text for _, given in answers()] == ["needle"] * 40
    after = sum(head.encoder.batches)
    list(answers())
    assert 0 < before < after == sum(head.encoder.batches)


@pytest.mark.parametrize("delimiter", ",;")
def test_questions_come_from_a_spreadsheet(tmp_path, delimiter):
    (tmp_path / "a.txt").write_text("Zoë won.")
    rows = [
        "My questions",
        "Question,File,Answer,Answer 2",
        '"Who, then?",a.txt,Zoë,She',
        "",
        "Who drew?,a.txt",
    ]
    text = "\r\n".join(re.sub(",(?! )", delimiter, row) for row in rows)
    (file := tmp_path / "questions.csv").write_bytes(text.encode("cp1252"))
    found = [(e.question, e.texts, e.answers) for e in load_examples(file)]
    assert found == [
        ("Who, then?", ("Zoë won.",), ("Zoë", "She")),
        ("Who drew?", ("Zoë won.",), ()),
    ]
    file.write_text("question,file,answer\nHow much?,a.txt,4,200")
    with pytest.raises(InputError, match="record 1: it has more cells"):
        Dataset(file)
