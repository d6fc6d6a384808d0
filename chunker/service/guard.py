"""Turn away what may not come in, before its body is read, and count what does."""

import time
from secrets import compare_digest
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chunker.service.limits import Limits

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_PRIVATE = ("/documents", "/metrics")
"""With every POST, these need the token. The page, the docs and the probes do not."""

_FULL_REQUESTS_AT_ONCE = 5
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
        except HTTPException as refusal:
            response = JSONResponse(
                {"detail": refusal.detail}, refusal.status_code, refusal.headers
            )
            return await response(scope, receive, marked)
        if scope["method"] != "POST":
            return await self._app(scope, receive, marked)

        size, began = 0, time.perf_counter()

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += (more := len(message.get("body", b"")))
            self._bytes += more
            self._check_size(size)
            return message

        self._requests += 1
        try:
            return await self._app(scope, counted, marked)
        finally:
            self._requests, self._bytes = self._requests - 1, self._bytes - size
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
        if is_post:
            length = headers.get("content-length", "")
            self._check_size(int(length) if length.isdecimal() else 0)
            if self._requests >= self._limits.requests:
                raise _busy()

    def _check_size(self, size: int) -> None:
        if size > (limit := self._limits.request_bytes):
            raise HTTPException(413, f"the request is over the limit of {limit:,} bytes")
        if self._bytes > _FULL_REQUESTS_AT_ONCE * limit:
            raise _busy()


def _busy() -> HTTPException:
    return HTTPException(503, "the service is busy: try again shortly", {"Retry-After": "1"})


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
