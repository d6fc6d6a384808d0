import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from chunker_knowledge.base import KnowledgeBase
from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.export import to_rdf
from chunker_knowledge.files import lines
from chunker_knowledge.sources import read_sources
from tests.toys import PLACES

RDF_XML = """<?xml version="1.0"?>{doctype}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://example.org/">
  <rdf:Description rdf:about="http://example.org/a">{content}</rdf:Description>
</rdf:RDF>"""


def read(tmp_path, name, content, min_probability=0.9):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sources([str(tmp_path / name)], min_probability, 0)


def stated(splits):
    entities, relations = list(splits.graph.entities), list(splits.graph.relations)
    return {(entities[h], relations[r], entities[t]) for h, r, t in splits.known}


def names(splits):
    return {name for name, _ in splits.graph.names}


def belief(head, relation, tail, probability, spellings=""):
    return "\t".join([head, relation, tail, "1", probability, "", spellings, *[""] * 6]) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, encoding):
    text = 'Head\tRelation\tTail\t\r\n"Café ""Roma"""\tlies_in\t Zürich\t\r\n\t\t\r\n'
    splits = read(tmp_path, "t.tsv", text.encode(encoding))
    assert stated(splits) == {('Café "Roma"', "lies_in", "Zürich")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_large_file_is_read_wherever_its_sample_ends(tmp_path, encoding, shift):
    text = f"{'a' * shift}\n" + "é\t🙂\tcafé\n" * 90_000
    (file := tmp_path / "t.tsv").write_bytes(text.encode(encoding))
    assert "".join(lines(file)) == text


def test_a_file_that_starts_in_ascii_is_utf8(tmp_path):
    (file := tmp_path / "t.tsv").write_bytes(b"a\tb\tc\n" * 200_000 + "Zoë".encode())
    assert list(lines(file))[-1] == "Zoë"


def test_a_header_orders_the_columns_and_accents_have_one_spelling(tmp_path):
    splits = read(tmp_path, "t.tsv", "subject\tobject\tpredicate\nZoë\tZoe\u0308\tlikes\n")
    assert stated(splits) == {("Zoë", "likes", "Zoë")}


def test_nells_two_spellings_are_one_entity(tmp_path):
    text = (
        "concept_city_new_york001\tr\tconcept_state_ny\nconcept:city:new_york001\tg\tconcept:city"
    )
    splits = read(tmp_path, "t.tsv", text)
    assert (len(splits.graph.entities), names(splits)) == (3, {"new york", "ny", "city"})


def test_the_dump_is_filtered_and_its_quotes_are_not_csvs(tmp_path):
    rows = [
        belief(
            "concept:city:oslo", "generalizations", "concept:city", "0.95", '"Oslo" "Kristiania'
        ),
        belief("concept:city:mars", "generalizations", "concept:city", "0.5"),
        belief("concept:city:rome", "generalizations", "concept:city", "[0.2, 0.9]", '"Roma" '),
        belief("concept:city:rome", "concept:haswikipediaurl", "http://example.org/rome", "1.0"),
    ]
    splits = read(tmp_path, "dump.csv.gz", gzip.compress("".join(rows).encode()))
    assert {head for head, _, _ in stated(splits)} == {"concept:city:oslo", "concept:city:rome"}
    assert names(splits) == {"oslo", "Oslo", "rome", "Roma", "city"}


def test_the_real_dumps_head(data):
    splits = read_sources([str(data / "knowledge" / "nell-dump-head.csv")], 0.93, 0)
    assert len(splits.known) == 3
    assert "Leslie H. Wexner" in names(splits)


def test_a_benchmarks_folder_keeps_its_splits(data):
    splits = read_sources([str(data / "knowledge" / "wn18rr")], 0.9, 0)
    assert (len(splits.train), len(splits.test), len(splits.known)) == (86_835, 3134, 93_003)


def test_held_out_triples_are_not_trained_on_and_their_entities_are(tmp_path):
    pairs = np.random.default_rng(0).integers(150, size=(200, 2))
    splits = read(tmp_path, "t.tsv", "".join(f"{a}\tr\t{b}\n" for a, b in pairs))
    assert len(splits.test) == len(splits.known) // 20 == len(splits.known) - len(splits.train)
    assert set(splits.train[:, [0, 2]].ravel()) == set(range(len(splits.graph.entities)))


def test_labels_are_names_and_else_the_address_is(tmp_path):
    splits = read(tmp_path, "p.ttl", PLACES)
    assert {"New York", "Nueva York", "packet", "Sailing Ship"} <= names(splits)
    assert splits.graph.labels[splits.graph.entities["http://example.org/ny"]] == "New York"


@pytest.mark.parametrize(
    ("name", "syntax"),
    [("a.ttl", "turtle"), ("a.nt", "nt"), ("a.rdf", "xml"), ("a.jsonld", "json-ld")],
)
def test_an_export_reads_back_the_same_in_each_syntax(small_knowledge, tmp_path, name, syntax):
    def without_blanks(splits):
        return {tuple("_" if n.startswith("_:") else n for n in t) for t in stated(splits)}

    original = read(tmp_path, "p.ttl", PLACES)
    again = read(tmp_path, name, to_rdf(KnowledgeBase.load(small_knowledge), syntax))
    assert (without_blanks(again), names(again)) == (without_blanks(original), names(original))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.tsv", "a\tb\tc\n\na\tb\n", r"t\.tsv, line 3: .* has 2"),
        ("t.csv", "a,b,c\n", r"t\.csv, line 1: .* tabs"),
        ("t.tsv", "", r"t\.tsv has no triple"),
        ("t.tsv", bytes(range(256)) * 9, r"t\.tsv is not text"),
        ("t.tsv", b"a\tb\tc\n" * 200_000 + b"caf\xe9\tb\tc\n", "line 200001: .* UTF-8"),
        ("t.tsv.gz", gzip.compress(b"a\tb\tc\n" * 99)[:20], "damaged gzip"),
        ("d.csv", belief("a", "b", "concept:c", "1") + "a\tb\tc\t1\n", "line 2: .* 13 columns"),
        ("d.csv", belief("a", "b", "concept:c", "high"), "line 1: the probability 'high'"),
        ("a.ttl", "@prefix : <http://e/> .\n:a :b :c .\n:a :b ;; .\n", r"a\.ttl, line 3"),
        ("a.ttl", '<http://e/a> <http://e/b> "cut', r"a\.ttl, line 1"),
        ("a.ttl", " \n", r"a\.ttl has no triple"),
        ("a.nt", "<http://e/a> <http://e/b> <http://e/c> .\nnonsense .\n", r"a\.nt, line 2"),
        ("a.rdf", RDF_XML.format(doctype="", content="<e:b>"), r"a\.rdf, line 3"),
        ("a.rdf", RDF_XML.format(doctype="", content='<e:b rdf:nodeID="1"/>'), r"a\.rdf, line 3"),
        ("a.jsonld", '{\n"@id": }', r"a\.jsonld, line 2"),
    ],
    ids=range(15),
)
def test_bad_input_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(KnowledgeError, match=message):
        read(tmp_path, name, content)


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    asked = []
    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        threading.Thread(target=own.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{own.server_port}/context"
        own.shutdown()
    assert asked == []


@pytest.mark.parametrize(
    "document",
    [
        {"@context": "URL"},
        {"@context": [{"a": "http://e/a"}, "URL"]},
        {"@context": {"@version": 1.1, "@import": "URL"}},
        {"@context": {"a": {"@id": "http://e/a", "@context": "URL"}}, "a": {"b": 1}},
        [{"@graph": [{"@context": "URL"}]}],
    ],
)
def test_a_remote_context_is_refused(tmp_path, server, document):
    with pytest.raises(KnowledgeError, match="nothing is fetched"):
        read(tmp_path, "a.jsonld", json.dumps(document).replace("URL", server))


def test_an_external_entity_is_refused_and_an_ontology_is_not_followed(tmp_path, server, caplog):
    doctype = f'<!DOCTYPE r [<!ENTITY x SYSTEM "{server}">]>'
    with pytest.raises(KnowledgeError, match=r"line 3: .* nothing is fetched"):
        read(tmp_path, "a.rdf", RDF_XML.format(doctype=doctype, content="<e:b>&x;</e:b>"))
    read(tmp_path, "a.ttl", f"{PLACES} :o <http://www.w3.org/2002/07/owl#imports> <{server}> .")
    assert "is not fetched" in caplog.text
