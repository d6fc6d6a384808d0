"""Turn away what may not come in, count what does, and notice when a client stalls or leaves."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from secrets import compare_digest
from threading import Event
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chunker.service.cancellation import cancelled
from chunker.service.limits import Limits

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_PRIVATE = ("/documents", "/metrics")
"""With every POST, these need the token. The page, the docs and the probes do not."""

_FULL_REQUESTS_AT_ONCE = 5
_STEADY_BYTES = 10_000
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class Guard:
    def __init__(
        self, app: ASGIApp, limits: Limits, token: str | None, metrics: CollectorRegistry
    ) -> None:
        self._app, self._limits, self._token = app, limits, token
        self._requests = self._bytes = 0
        self._statuses = Counter("chunker_responses", "By status", ["status"], registry=metrics)
        self._seconds = Histogram("chunker_request_seconds", "Of POSTs", registry=metrics)
        under_way = Gauge("chunker_requests_under_way", "POSTs", registry=metrics)
        under_way.set_function(lambda: self._requests)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                self._statuses.labels(message["status"]).inc()
            await send(message)

        try:
            self._admit(scope)
            serve = self._serve if scope["method"] == "POST" else self._app
            await serve(scope, receive, marked)
        except HTTPException as refusal:  # The app answers its own, so this is one of ours.
            detail = {"detail": refusal.detail}
            await JSONResponse(detail, refusal.status_code, refusal.headers)(scope, receive, marked)
        except ClientDisconnect:
            pass
        return None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request takes its place only once it has all arrived, so a stalled one takes none."""
        body, size, began = deque[Message](), 0, time.perf_counter()
        try:
            async with aclosing(_steadily(receive, self._limits.stall_seconds)) as messages:
                async for message in messages:
                    size += (more := len(message.get("body", b"")))
                    self._bytes += more
                    self._check_size(size)
                    body.append(message)
            self._check_room()
            self._requests += 1
            try:
                await _until_the_client_leaves(self._app, scope, body, receive, send)
            finally:
                self._requests -= 1
        finally:
            self._bytes -= size
            self._seconds.observe(time.perf_counter() - began)

    def _admit(self, scope: Scope) -> None:
        headers, is_post = Headers(scope=scope), scope["method"] == "POST"
        host = headers.get("host", "")
        if self._token is None:
            # Any web page can make a browser call loopback, by its address or a name of its own.
            if _host_name(host) not in LOOPBACK:
                raise HTTPException(400, "the Host header must name this machine's loopback")
            if headers.get("origin", f"//{host}").partition("//")[2] != host:
                raise HTTPException(403, "other web pages may not call this service")
        elif is_post or scope["path"].startswith(_PRIVATE):
            given = headers.get("authorization", "").encode("latin-1")
            if not compare_digest(given, f"Bearer {self._token}".encode()):
                detail = "send the API token as `Authorization: Bearer TOKEN`"
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if is_post or scope["path"] == "/ready":
            length = headers.get("content-length", "")
            self._check_size(int(length) if length.isdecimal() else 0)
            self._check_room()

    def _check_room(self) -> None:
        if self._requests >= self._limits.requests:
            raise _busy()

    def _check_size(self, size: int) -> None:
        if size > (limit := self._limits.request_bytes):
            raise HTTPException(413, f"the request is over the limit of {limit:,} bytes")
        if self._bytes > _FULL_REQUESTS_AT_ONCE * limit:
            raise _busy()


async def _steadily(receive: Receive, seconds: float) -> AsyncGenerator[Message, None]:
    """A request's body, for as long as it keeps coming."""
    while True:
        size, deadline = 0, asyncio.get_running_loop().time() + seconds
        while size < _STEADY_BYTES:
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                detail = f"the request stalled for {seconds:g} seconds"
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            yield message
            if not message.get("more_body"):
                return
            size += len(message.get("body", b""))


async def _until_the_client_leaves(
    app: ASGIApp, scope: Scope, body: deque[Message], receive: Receive, send: Send
) -> None:
    """After the body, the only message that can come is that the client has left."""
    leaving, has_left = asyncio.ensure_future(receive()), Event()
    leaving.add_done_callback(lambda _: has_left.set())

    async def replay() -> Message:
        return body.popleft() if body else await asyncio.shield(leaving)

    before = cancelled.set(has_left)
    try:
        await app(scope, replay, send)
    finally:
        leaving.cancel()  # This also stops the work, if the server gives up on the request.
        cancelled.reset(before)


def _busy() -> HTTPException:
    return HTTPException(503, "the service is busy: try again shortly", {"Retry-After": "1"})


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
