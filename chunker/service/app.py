"""The routes. None of them takes a path, an address or a model."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import anyio.to_thread
import prometheus_client
from fastapi import FastAPI, Form, HTTPException, Query, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.formparsers import MultiPartParser

from chunker.drop_in.shapes import EVERY_CANDIDATE, from_result, shaped
from chunker.effort import Effort
from chunker.errors import InputError
from chunker.reader import Reader
from chunker.result import Result
from chunker.service.batching import shared
from chunker.service.cancellation import CancelledError, WeightedSemaphore, raise_if_cancelled
from chunker.service.guard import Guard
from chunker.service.handles import Handles
from chunker.service.limits import DEFAULT_LIMITS, Limits
from chunker.service.messages import Answered, Asking, Excerpt, HubAsking, Stored, TopK
from chunker.service.parsing import parse_upload
from chunker.service.retention import Retention
from chunker.text.document import Document

_PAGE = Path(__file__).parent / "page"
_PAGE_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
_LONGEST_EXCERPT = 100_000
_SPARE_THREADS = 16
_NEVER_WAITING_CHARACTERS = 1_000_000
_CLIENT_LEFT = 499  # As nginx counts it.


class _AsciiJson(JSONResponse):
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


class Service:
    def __init__(self, reader: Reader, limits: Limits, handles: Handles) -> None:
        head, self._limits, self._handles = reader.loop.head, limits, handles
        self._reader = Reader(replace(head, encoder=shared(head.encoder)), reader.loop.navigator)
        self._characters = WeightedSemaphore(limits.characters_at_once)
        self.retention = Retention(handles, self._reader.loop.indexes)

    def ask(self, asking: Asking) -> Response:
        """Ask one question or many, of a text or of a document that was sent before."""
        handle = asking.document
        document = self._checked(asking.text or "") if handle is None else self._stored(handle)
        questions = asking.questions or [asking.question or ""]
        with self.retention.holding(document):
            results = self._ask(questions, document, asking.top_k, asking.effort, asking.history)
            return self._answered(self._kept(document, handle), document, results)

    def ask_file(
        self,
        file: UploadFile,
        question: Annotated[list[str], Form()],
        effort: Annotated[Effort, Form()] = "balanced",
        top_k: Annotated[TopK, Form()] = 3,
    ) -> Response:
        """Upload a file and ask of it. Follow-ups go to `/ask`, with the handle."""
        with self.retention.holding(document := self._parsed(file)):
            results = self._ask(question, document, top_k, effort)
            return self._answered(self._kept(document), document, results)

    def upload(self, file: UploadFile) -> Stored:
        """Keep a file's text in memory, for later questions."""
        return _described(self._kept(document := self._parsed(file)), document)

    def excerpt(
        self,
        handle: str,
        start: Annotated[int, Query(ge=0)] = 0,
        length: Annotated[int, Query(ge=0, le=_LONGEST_EXCERPT)] = _LONGEST_EXCERPT,
    ) -> Response:
        """Part of the text, in which answers' offsets count code points."""
        return _AsciiJson(
            {"start": start, "text": self._stored(handle).text[start : start + length]}
        )

    def forget(self, handle: str) -> None:
        """End a handle before it expires."""
        self._handles.drop(handle)
        self.retention.sweep()

    def ask_as_the_hub(self, asking: HubAsking) -> Response:
        """Hugging Face's inference protocol, which its `InferenceClient` speaks."""
        context, given = asking.inputs.context, asking.parameters
        with self.retention.holding(document := self._checked(context)):
            (result,) = self._ask([asking.inputs.question], document, EVERY_CANDIDATE)
        found = from_result(result, context, self._reader.loop.head.tokenizer, given.max_answer_len)
        return _AsciiJson(shaped(*found, given.top_k or 1, bool(given.handle_impossible_answer)))

    def _ask(
        self,
        questions: list[str],
        document: Document,
        top_k: int,
        effort: Effort = "balanced",
        history: Sequence[tuple[str, str | None]] = (),
    ) -> list[Result]:
        if len(questions) > self._limits.questions:
            raise InputError(f"a request may have at most {self._limits.questions} questions")
        size = len(document.text)
        with self._characters.held(size if size > _NEVER_WAITING_CHARACTERS else 0):
            return self._reader.ask_many(
                questions, document, top_k=top_k, effort=effort, history=history
            )

    def _kept(self, document: Document, handle: str | None = None) -> str:
        raise_if_cancelled()  # Nobody would know the handle, and so nobody could delete it.
        self.retention.note(handle := handle or self._handles.put(document), document)
        return handle

    def _checked(self, text: str) -> Document:
        if len(text) > (limit := self._limits.characters):
            raise HTTPException(413, f"the text is over the limit of {limit:,} characters")
        return Document(text)

    def _parsed(self, file: UploadFile) -> Document:
        document = parse_upload(file.file.read(), file.filename or "", self._limits.parsing_seconds)
        self._checked(document.text)
        return document

    def _stored(self, handle: str) -> Document:
        if (document := self._handles.get(handle)) is None:
            raise HTTPException(404, "that document is unknown or has expired: send the file again")
        return document

    def _answered(self, handle: str, document: Document, results: list[Result]) -> Response:
        listed = [result.to_dict() for result in results]
        return _AsciiJson(_described(handle, document).model_dump() | {"results": listed})


def create_app(
    reader: Reader,
    token: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    handles: Handles | None = None,
) -> FastAPI:
    """With no `token`, it answers only to requests that name loopback as their host."""
    MultiPartParser.spool_max_size = 0  # Never: Starlette would put a large upload on disk.

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # A thread for each request that the guard lets in, so that none waits behind a book.
        anyio.to_thread.current_default_thread_limiter().total_tokens = (
            limits.requests + _SPARE_THREADS
        )
        with service.retention.sweeping(limits.sweep_seconds):
            yield

    app: FastAPI = FastAPIOffline(title="Chunker", redoc_url=None, lifespan=lifespan)
    service, metrics = (
        Service(reader, limits, handles or Handles(limits)),
        prometheus_client.CollectorRegistry(),
    )
    prometheus_client.ProcessCollector(registry=metrics)
    app.add_middleware(Guard, limits=limits, token=token, metrics=metrics)
    app.post("/ask", response_model=Answered)(service.ask)
    app.post("/ask/file", response_model=Answered)(service.ask_file)
    app.post("/documents")(service.upload)
    app.get("/documents/{handle}", response_model=Excerpt)(service.excerpt)
    app.delete("/documents/{handle}", status_code=204)(service.forget)
    app.post("/")(service.ask_as_the_hub)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/health")
    @app.get("/ready")
    async def probe() -> dict[str, str]:
        """`/ready` is 503 while the service is full. The model is loaded before the port opens."""
        return {"status": "ok"}

    @app.get("/metrics")
    async def report_metrics() -> Response:
        content = prometheus_client.generate_latest(metrics)
        return Response(content, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    app.add_exception_handler(CancelledError, lambda *_: Response(status_code=_CLIENT_LEFT))
    app.exception_handler(InputError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse)
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    """In one line. FastAPI's own answer would repeat the whole document."""
    if not isinstance(error, RequestValidationError):
        return _AsciiJson({"detail": str(error)}, 422)
    fault = error.errors()[0]
    return _AsciiJson({"detail": f"{'.'.join(map(str, fault['loc']))[:99]}: {fault['msg']}"}, 422)


def _described(handle: str, document: Document) -> Stored:
    return Stored(
        document=handle,
        characters=len(document.text),
        pages_without_text=document.pages_without_text,
        left_out=document.left_out,
    )
