import json
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from huggingface_hub import InferenceClient

from chunker import Reader
from chunker.service import parsing
from chunker.service.limits import Limits
from tests.toys import fill

WON = {"question": "Who won?", "text": "Ida won."}
PAGE = {"file": ("a.html", b"<p>Ida won.</p>")}


class Gate:
    """An encoder that waits to be let through, and notes its batches."""

    def __init__(self, reader):
        self.opened, self.batches, self._encoder = threading.Event(), [], reader.loop.head.encoder
        self.reader = Reader(replace(reader.loop.head, encoder=self), reader.loop.navigator)

    def read(self, inputs):
        self.batches.append(len(inputs))
        self.opened.wait()
        return self._encoder.read(inputs)


def answer(response):
    assert response.status_code == 200, response.text
    return response.json()["results"][0]["answer"]["text"]


def wait_until_under_way(client, count):
    while f"chunker_requests_under_way {count}.0" not in client.get("/metrics").text:
        time.sleep(0.01)


def test_an_upload_answers_as_python_does_and_follow_ups_use_its_handle(serve, reader, lighthouse):
    client, asked = serve(), ["Who was the longest-serving keeper?", "How high is the tower?"]
    upload = {"file": ("../../etc/light.md", lighthouse.read_bytes())}
    first = client.post("/ask/file", files=upload, data={"question": asked}).json()
    for served, own in zip(first["results"], reader.ask_many(asked, lighthouse), strict=True):
        assert served["answer"] == json.loads(json.dumps(own.to_dict()))["answer"] | {
            "file": "light.md"
        }
    follow_up = {"question": "When did he arrive?", "history": [[asked[0], "Magnus Isbister"]]}
    assert answer(client.post("/ask", json=follow_up | {"document": first["document"]})) == "1868"
    client.delete(f"/documents/{first['document']}")
    gone = client.post("/ask", json=follow_up | {"document": first["document"]})
    assert (gone.status_code, "send the file again" in gone.text) == (404, True)


@pytest.mark.parametrize("limits", [Limits(handle_seconds=0), Limits(kept_characters=15_000)])
def test_handles_expire_and_make_room(serve, limits):
    client = serve(limits=limits)
    first, second = (client.post("/ask", json=WON).json()["document"] for _ in range(2))
    assert first != second
    assert client.get(f"/documents/{first}").status_code == 404


def test_the_hubs_client_works_unchanged(serve):
    client = InferenceClient(model=str(serve().base_url))
    assert client.question_answering("Who won?", "Ida won.").answer == "Ida"
    assert len(client.question_answering("Who sang?", "Ann, Bo and Cy sang. Di ate.", top_k=2)) == 2
    unrelated = client.question_answering(
        "What melts lead?", "Ida won.", handle_impossible_answer=True
    )
    assert unrelated.answer == ""


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"text": "Ida won."}, 422, "either question or questions"),
        (WON | {"path": "/etc/passwd"}, 422, "body.path"),
        (WON | {"model": "other"}, 422, "body.model"),
        (WON | {"question": "why " * 600}, 422, "128 tokens"),
        (WON | {"text": "会议于周二在京都举行。"}, 422, "--model"),
        ({"questions": ["Who?"] * 101, "text": ""}, 422, "at most 100"),
        (WON | {"text": "a" * 2001}, 413, "2,000 characters"),
        (WON | {"text": "a" * 9000}, 413, "9,000 bytes"),
        (WON | {"text": "\ud83d Ida won."}, 200, "Ida"),
        ({"question": "Who?", "document": "\ud83d"}, 404, "again"),
    ],
    ids=range(10),
)
def test_refusals_name_their_cause(serve, body, status, cause):
    client = serve(limits=Limits(characters=2000, request_bytes=9000))
    for content in (json.dumps(body).encode(), iter([json.dumps(body).encode()])):  # And chunked.
        response = client.post(
            "/ask", content=content, headers={"content-type": "application/json"}
        )
        assert (response.status_code, cause in response.text) == (status, True)


def test_without_a_token_other_hosts_and_pages_are_turned_away(serve):
    client = serve()
    assert client.get("/health", headers={"host": "localhost:1"}).status_code == 200
    assert client.get("/health", headers={"host": "example.org"}).status_code == 400
    assert (
        client.post("/ask", json=WON, headers={"origin": "http://example.org"}).status_code == 403
    )


def test_a_token_guards_all_but_the_page_and_the_probes(serve):
    client = serve(token="sesame")
    paths = ("/", "/ready", "/docs", "/openapi.json", "/metrics", "/documents/x")
    assert [client.get(path).status_code for path in paths] == [200, 200, 200, 200, 401, 401]
    assert client.post("/ask", json=WON, headers={"authorization": "Bearer x"}).status_code == 401
    assert (
        answer(client.post("/ask", json=WON, headers={"authorization": "Bearer sesame"})) == "Ida"
    )


def test_a_large_upload_never_touches_the_disk(serve, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    response = serve().post("/documents", files={"file": ("a.txt", fill(100_000))})
    assert response.json()["characters"] == 3_000_000


@pytest.mark.parametrize(
    ("code", "cause"),
    [("import os; os._exit(139)", "crashed"), ("import time; time.sleep(99)", "1 seconds")],
)
def test_a_parser_that_hangs_or_crashes_fails_alone(serve, monkeypatch, code, cause):
    client = serve(limits=Limits(parsing_seconds=1))
    monkeypatch.setattr(parsing, "COMMAND", [sys.executable, "-c", code])
    failed = client.post("/documents", files=PAGE)
    assert (failed.status_code, cause in failed.text) == (422, True)
    assert answer(client.post("/ask", json=WON)) == "Ida"


def test_files_are_parsed_apart_and_keep_their_messages(serve):
    client = serve()
    assert answer(client.post("/ask/file", files=PAGE, data={"question": "Who won?"})) == "Ida"
    failed = client.post("/documents", files={"file": ("b.pdf", b"%PDF-1.4")})
    assert "b.pdf is a damaged PDF" in failed.json()["detail"]


def test_waiting_requests_share_a_batch_and_overload_passes(serve, reader):
    client = serve((gate := Gate(reader)).reader, limits=Limits(requests=6))
    with ThreadPoolExecutor(6) as pool:
        waiting = [pool.submit(client.post, "/ask", json=WON) for _ in range(6)]
        wait_until_under_way(client, 6)
        busy = client.post("/ask", json=WON)
        probes = [client.get(path).status_code for path in ("/health", "/ready")]
        gate.opened.set()
    assert (busy.status_code, busy.headers["retry-after"]) == (503, "1")
    assert [answer(request.result()) for request in waiting] == ["Ida"] * 6
    assert len(gate.batches) < 6
    assert (probes, client.get("/ready").status_code) == ([200, 503], 200)
    assert answer(client.post("/ask", json=WON)) == "Ida"


def test_a_short_request_overtakes_a_book(serve, reader):
    client = serve((gate := Gate(reader)).reader)
    with ThreadPoolExecutor(2) as pool:
        book = pool.submit(client.post, "/ask", json=WON | {"text": fill(640), "effort": "full"})
        while not gate.batches:
            time.sleep(0.01)
        short = pool.submit(client.post, "/ask", json=WON)
        wait_until_under_way(client, 2)
        gate.opened.set()
        assert (answer(short.result()), book.done()) == ("Ida", False)


def test_on_a_cpu_concurrent_requests_get_the_answers_that_they_would_alone(serve):
    client, names = serve(), ["Ida", "Uma", "Boris", "Chen"] * 4
    with ThreadPoolExecutor(8) as pool:
        asked = pool.map(
            lambda name: client.post("/ask", json=WON | {"text": f"{name} won."}), names
        )
        assert list(map(answer, asked)) == names
