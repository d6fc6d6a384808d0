"""The service lets go of clients that stall or leave, and of documents that nobody holds."""

import gc
import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from chunker import Document
from chunker.service import parsing
from chunker.service.limits import Limits
from chunker.text.index import Index
from tests.chunker.service.test_service import PAGE, WON, Gate, answer, wait_until_under_way
from tests.toys import fill


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def sent(client, request, share=1.0):
    """A connection on which this share of the request's body has been sent."""
    body = request.read()
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    start = f"POST {request.url.path} HTTP/1.1\r\n{headers}\r\n".encode()
    connection.sendall(start + body[: int(share * len(body))])
    return connection


def holders(word, kinds=(Document, Index)):
    """How many documents and indexes in this process have the word."""
    found = [o for o in gc.get_objects() if type(o) in kinds]
    return sum(word in "".join(getattr(o, "texts", None) or getattr(o, "text", "")) for o in found)


def test_a_deleted_document_leaves_every_cache_once_no_handle_holds_it(serve):
    client = serve(limits=Limits(sweep_seconds=3600))
    asking = WON | {"text": "Ida won at Deleteham."}
    first, second = (client.post("/ask", json=asking).json()["document"] for _ in range(2))
    client.delete(f"/documents/{first}")
    wait_until(lambda: holders("Deleteham") == 3)  # The second handle's, the index and its key.
    client.delete(f"/documents/{second}")
    wait_until(lambda: not holders("Deleteham"))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/ask", WON | {"text": "Ida won at Idleton."}),
        ("/ask", WON | {"text": "Idleton 会议于周二在京都举行。"}),
        ("/", {"inputs": {"question": "Who won?", "context": "Ida won at Idleton."}}),
    ],
    ids=["expired", "refused", "without a handle"],
)
def test_an_idle_service_forgets(serve, path, body):
    client = serve(limits=Limits(handle_seconds=0.1, sweep_seconds=0.1))
    assert client.post(path, json=body).status_code in (200, 422)
    wait_until(lambda: not holders("Idleton"))


def test_reading_stops_when_the_client_leaves(serve, reader):
    client = serve((gate := Gate(reader)).reader)
    book = client.build_request("POST", "/ask", json=WON | {"text": fill(9000), "effort": "full"})
    with sent(client, book):
        wait_until(lambda: gate.batches)
    client.get("/health")  # By its answer, the server has seen the other connection close.
    gate.opened.set()
    wait_until_under_way(client, 0)
    assert len(gate.batches) == 1
    assert 'status="499"' in client.get("/metrics").text


def test_a_parser_is_killed_when_the_client_leaves(serve, monkeypatch):
    def parsers():
        return [child for child in psutil.Process().children() if code in child.cmdline()]

    client, code = serve(), "import time; time.sleep(999)"
    monkeypatch.setattr(parsing, "COMMAND", [sys.executable, "-c", code])
    with sent(client, client.build_request("POST", "/documents", files=PAGE)):
        wait_until(parsers)
    wait_until_under_way(client, 0)
    assert not parsers()


def test_half_sent_uploads_take_no_place_and_are_dropped(serve):
    client = serve(limits=Limits(requests=2, stall_seconds=2))
    stalled = [sent(client, client.build_request("POST", "/ask", json=WON), 0.5) for _ in range(4)]
    assert answer(client.post("/ask", json=WON)) == "Ida"
    for connection in stalled:
        with connection, connection.makefile() as response:
            assert response.read().startswith("HTTP/1.1 408")


def test_a_slow_upload_that_keeps_coming_is_answered(serve):
    def slowly():
        for start in range(0, len(body), 12_000):
            yield body[start : start + 12_000]
            time.sleep(0.3)

    body = json.dumps(WON | {"text": f"Ida won.\n\n{fill(4000)}"}).encode()
    client, headers = serve(limits=Limits(stall_seconds=2)), {"content-type": "application/json"}
    assert client.post("/ask", content=slowly(), headers=headers).status_code == 200


def test_large_documents_wait_for_their_turn_and_small_ones_do_not(serve, reader):
    client = serve((gate := Gate(reader)).reader, limits=Limits(characters_at_once=1_500_000))
    with ThreadPoolExecutor(3) as pool:
        texts = [f"{name} won.{' ' * 1_000_000}" for name in ("Queuington", "Queuingham")]
        asked = [pool.submit(client.post, "/ask", json=WON | {"text": text}) for text in texts]
        asked.append(pool.submit(client.post, "/ask", json=WON | {"text": "Queuingby won."}))
        wait_until_under_way(client, 3)
        wait_until(lambda: holders("Queuing", [Index]) >= 2)
        time.sleep(0.5)
        seen = holders("Queuing", [Index])
        gate.opened.set()
    assert (seen, holders("Queuingby", [Index])) == (2, 1)
    assert [answer(request.result()) for request in asked] == [
        "Queuington",
        "Queuingham",
        "Queuingby",
    ]
