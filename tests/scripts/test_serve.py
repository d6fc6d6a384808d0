import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from tests.scripts.running import CHUNKER, assert_refused, chunker
from tests.toys import fill
from tests.tracing import assert_on_loopback_alone, tracer

pytestmark = pytest.mark.usefixtures("reader")


@contextmanager
def serving(*options, under=()):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*under, CHUNKER, "serve", "--port", str(port), *options]
    process = psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0
    )
    try:
        said = ""
        while "Serving on" not in said:
            said += (line := process.stdout.readline())
            assert line, said
        retrying = httpx.HTTPTransport(retries=6)
        yield (
            process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=retrying, timeout=300),
        )
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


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
