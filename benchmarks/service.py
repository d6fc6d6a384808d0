"""The HTTP service beside the Python call, and under a long mixed load. All on loopback."""

import random
import socket
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import Any

import httpx
import psutil

from benchmarks.common import CHUNKER, Row, Setup
from benchmarks.speed import seconds

_CLIENTS, _SOAK_REQUESTS, _SOAK_PARTS, _FLOOD = 16, 5000, 5, 200
_NAMES = ("Ida", "Uma", "Boris", "Chen", "Amara", "Tom")


@contextmanager
def served(setup: Setup) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(CHUNKER), "serve", "--port", str(port)]
    server = psutil.Popen([*command, "--threads", str(setup.threads)], stdout=subprocess.PIPE)
    transport = httpx.HTTPTransport(retries=6, limits=httpx.Limits(max_connections=_FLOOD))
    try:
        server.stdout.readline()
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", transport=transport, timeout=300
        ) as client:
            yield client, server
    finally:
        server.terminate()
        server.wait()


def latency_and_throughput(setup: Setup) -> Iterator[Row]:
    """Later questions on the long file. The client shares the server's cores."""
    reader, (text,) = setup.reader(), setup.long_file[0].texts
    questions = [example.question for example in setup.long_file]
    with served(setup) as (client, _), ThreadPoolExecutor(_CLIENTS) as pool:
        handle = client.post("/ask", json={"question": questions[0], "text": text}).json()[
            "document"
        ]
        reader.ask(questions[0], text)

        def request(question: str) -> None:
            client.post("/ask", json={"question": question, "document": handle}).raise_for_status()

        pairs = [
            (seconds(partial(request, q)), seconds(partial(reader.ask, q, text))) for q in questions
        ]
        rounds = [
            (
                seconds(lambda: list(pool.map(request, questions))),
                seconds(partial(reader.ask_many, questions, text)),
            )
            for _ in range(3)
        ]
    over_http, own = (len(questions) / median(column) for column in zip(*rounds, strict=True))
    yield {
        "Python call, ms": round(1000 * median(direct for _, direct in pairs), 1),
        "a request adds, ms": round(1000 * median(http - direct for http, direct in pairs), 1),
        "`ask_many`, a second": round(own, 1),
        f"{_CLIENTS} clients, a second": round(over_http, 1),
    }


def soak(setup: Setup) -> Iterator[Row]:
    """Good and bad requests mixed, and then a flood past the limit, and then one more."""
    with served(setup) as (client, server):

        def run(name: str, numbers: range, clients: int, send: Any) -> Row:
            with ThreadPoolExecutor(clients) as pool:
                outcomes = Counter(pool.map(partial(send, client), numbers))
            listed = ", ".join(f"{outcome}: {n}" for outcome, n in sorted(outcomes.items()))
            return {
                "requests": name,
                "outcomes": listed,
                "MB": round(server.memory_info().rss / 1e6),
            }

        for part in range(1, _SOAK_PARTS + 1):
            size = _SOAK_REQUESTS // _SOAK_PARTS
            yield run(
                f"mixed, to {part * size}", range((part - 1) * size, part * size), _CLIENTS, _mixed
            )
        yield run(f"{_FLOOD} at once", range(_FLOOD), _FLOOD, _heavy)
        yield run("one more", range(1), 1, _heavy)


def _mixed(client: httpx.Client, number: int) -> str:
    rng = random.Random(number)
    name = rng.choice(_NAMES)
    good = {
        "question": "Who won the cup?",
        "text": f"{name} won the cup in {rng.randrange(1900, 2000)}.",
    }
    bad: list[dict[str, Any]] = [
        {"url": "/ask", "json": good | {"question": "why " * 600}},
        {"url": "/ask", "json": good | {"top_k": -1}},
        {"url": "/ask", "json": {"question": "Who?", "document": "unknown"}},
        {
            "url": "/ask",
            "content": rng.randbytes(99),
            "headers": {"content-type": "application/json"},
        },
        {"url": "/documents", "files": {"file": ("a.txt", b"\0" + rng.randbytes(99))}},
        {"url": "/", "json": {"inputs": "Who?"}},
    ]
    if rng.random() < 0.5:
        return str(client.post(**rng.choice(bad)).status_code)
    if (response := client.post("/ask", json=good)).status_code != 200:
        return f"good, refused with {response.status_code}"
    answer = response.json()["results"][0]["answer"]
    return "right" if answer and answer["text"] == name else "wrong"


def _heavy(client: httpx.Client, _: int) -> str:
    asking = {"question": "Who won?", "text": "The clerk filed a page. " * 30, "effort": "full"}
    return str(client.post("/ask", json=asking).status_code)
