import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.scripts.running import assert_refused, chunker, serving
from tests.toys import fill
from tests.tracing import assert_on_loopback_alone, tracer

pytestmark = pytest.mark.usefixtures("reader")


def test_another_address_needs_a_token():
    assert_refused(chunker("serve", "--host", "192.0.2.1"), "CHUNKER_TOKEN")


def test_shutdown_finishes_the_request_under_way_and_logs_no_text():
    book = {"question": "Who won?", "text": f"{fill(999)} Ida won.", "effort": "full"}
    with serving() as (process, client), ThreadPoolExecutor() as pool:
        request = pool.submit(client.post, "/ask", json=book)
        while "under_way 1.0" not in client.get("/metrics").text and not request.done():
            time.sleep(0.01)
        process.terminate()
        assert request.result().json()["results"][0]["answer"]["text"] == "Ida"
        assert process.stdout.read() == ""


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_killed_replica_is_replaced_while_the_other_answers(tmp_path):
    def replicas():
        found = set()
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                if "".join(child.cmdline()).startswith("ray::ServeReplica"):
                    found.add(child)
        return found

    def ask(**body):
        return client.post("/ask", json={"question": "Who won?", **body})

    with serving("--replicas", "2", under=tracer(tmp_path / "trace")) as (process, client):
        handle, before = ask(text="Ida won.").json()["document"], replicas()
        assert len(before) == 2
        next(iter(before)).kill()
        statuses, deadline = [], time.monotonic() + 120
        while len(statuses) < 10 or not replicas() - before:
            try:
                statuses.append(ask(document=handle).status_code)
            except httpx.TransportError:
                statuses.append(None)
            assert time.monotonic() < deadline
        # One may be sent to the dead replica before its death is known.
        assert statuses.count(200) >= len(statuses) - 1, statuses
        process.children()[0].terminate()
        assert process.wait(120) == 0
    assert_on_loopback_alone(tmp_path / "trace")


def test_a_half_sent_upload_does_not_hold_up_the_shutdown():
    with serving() as (process, client):
        client.get("/health")
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as stalled:
            stalled.sendall(b"POST /ask HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            client.get("/health")
            process.terminate()
            assert stalled.recv(99).startswith(b"HTTP/1.1 408")
            assert process.stdout.read() == ""
