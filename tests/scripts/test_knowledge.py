import json

from tests.scripts.running import assert_refused, chunker


def test_build_look_up_and_export(tmp_path):
    rows = [f"town {n}\tlies_in\tshire {n % 5}\ntown {n}\tis_a\ttown\n" for n in range(30)]
    (tmp_path / "t.tsv").write_text("".join(rows) + "Ely\tlies_in\t[red]\x1b[2Jfen\n")
    built = chunker("knowledge", "build", tmp_path / "t.tsv", "--out", base := tmp_path / "base")
    assert "On 3 held-out triples: filtered MRR" in built.stdout
    shown = chunker("knowledge", "lookup", base, "near", "ely").stdout.splitlines()
    assert shown[:2] == ["ely: Ely (Ely)", "  lies_in -> [red]\ufffd[2Jfen"]
    assert json.loads(chunker("knowledge", "lookup", base, "Atlantis", "--json").stdout) == []
    chunker("knowledge", "export", base, "--out", file := tmp_path / "out.nt")
    assert "/town_7> <urn:chunker:entity/lies_in> <urn:chunker:entity/shire_2>" in file.read_text()
    assert_refused(chunker("knowledge", "export", base, "--out", file), "already exists")


def test_missing_wordnet_data_gets_the_command_that_mends_it(tmp_path):
    out = tmp_path / "base"
    process = chunker("knowledge", "build", "wordnet", "--out", out, NLTK_DATA="", HOME=tmp_path)
    assert (process.returncode, out.exists()) == (1, False)
    assert "python -m nltk.downloader wordnet" in process.stderr.splitlines()[-1]
