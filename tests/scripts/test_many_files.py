import csv
import json

import pytest

from tests.scripts.running import assert_refused, chunker

pytestmark = pytest.mark.usefixtures("reader")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "a.txt").write_text("=Ida won the cup.")
    (tmp_path / "in" / "broken.pdf").write_text("%PDF-1.4")
    (tmp_path / "in" / "deep" / "b.html").write_text("<p>The lease ends in May 2031.</p>")
    (tmp_path / "questions.txt").write_text(
        "\ufeffWho won the cup?\r\n\r\nWhen does the lease end?"
    )
    return tmp_path / "in"


def test_a_folder_is_one_collection_and_a_broken_file_stops_no_other(folder):
    process = chunker("ask", folder, "-q", "When does the lease end?", "--json")
    assert json.loads(process.stdout)["answer"]["file"] == str(folder / "deep" / "b.html")
    assert process.returncode == 1
    assert "broken.pdf is a damaged PDF" in process.stderr


def test_each_file_gets_each_question_in_a_table_without_formulas(folder):
    table, questions = folder.parent / "out.csv", folder.parent / "questions.txt"
    chunker("ask", folder, "--questions", questions, "--each", "--csv", table)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [row["answer"].lstrip("'=") for row in rows] == ["Ida", "", "", "May 2031"]
    assert (rows[0]["context"], rows[1]["file"]) == ("'=Ida won the cup.", str(folder / "a.txt"))


def test_the_table_never_replaces_a_document(folder):
    process = chunker("ask", "-q", "Who?", "--csv", folder / "a.txt", folder / "deep")
    assert_refused(process, "already exists")


def test_the_table_replaces_only_an_earlier_table_and_only_with_answers(folder):
    def ask(*arguments):
        return chunker("ask", *arguments, "--each", "--csv", table)

    (table := folder.parent / "tenants.csv").write_text(tenants := "name,rent\nIda,900\n")
    assert_refused(ask(table, "-q", "Who?"), "also an input")
    assert_refused(ask(folder, "--questions", table), "also an input")
    assert_refused(ask(folder, "-q", "Who?"), "not an earlier output")
    assert table.read_text() == tenants

    table.unlink()
    for question in ("Who lost?", "Who won the cup?"):
        assert ask(folder / "a.txt", "-q", question).returncode == 0
    assert_refused(ask(folder / "nosuch.pdf", "-q", "Who?"), "No such file")
    assert "Who won the cup?" in table.read_text()


def test_standard_input():
    assert "Ida" in chunker("ask", "-", "-q", "Who won?", typed="Ida won.").stdout


def test_an_earlier_table_in_the_folder_is_not_asked(folder):
    (folder / "broken.pdf").unlink()
    (questions := folder.parent / "q.csv").write_text('id,Question\n1,"Who won, then?"')
    for _ in range(2):
        process = chunker(
            "ask", folder, "--questions", questions, "--each", "--csv", folder / "t.csv"
        )
        assert (process.returncode, process.stderr) == (0, "")
    assert (folder / "t.csv").read_text().count('"Who won, then?"') == 2
