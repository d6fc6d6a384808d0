"""The way in from Python."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from chunker.effort import PRICES, Effort, check_effort
from chunker.encoder.checkpoint import Checkpoint, find_checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.errors import InputError, ModelError
from chunker.keywords.history import History, as_history
from chunker.keywords.question import check_question
from chunker.navigator import navigator
from chunker.navigator.navigator import Navigator, Settings
from chunker.reading.episode import Episode
from chunker.reading.loop import BATCH, ReadingLoop
from chunker.reading.plans import Sweep
from chunker.reading.policies import Learned, Planned, Policy
from chunker.result import Result, summarise
from chunker.text.document import Document, files_in
from chunker.text.index import STREAMING_TOKENS, IndexCache

Source = Document | os.PathLike[str] | str

_BATCH_CHARACTERS = 64_000_000
"""A question's search grows with its documents, so fewer are under way on large ones."""


class Query(NamedTuple):
    question: str
    documents: Sequence[Document]
    history: History = ()


class Reader:
    """Answers questions about long documents.

    >>> reader = Reader.load()
    >>> reader.ask("Who founded the firm?", "Uma founded the firm in 1990.").answer.text
    'Uma'
    """

    def __init__(
        self, head: AnswerHead, navigator: Navigator, indexes: IndexCache | None = None
    ) -> None:
        self.loop = ReadingLoop(head, navigator, indexes)
        self.policy: Policy = Learned(navigator.policy, navigator.settings.action_set)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        device: str | None = None,
        precision: str | None = None,
        threads: int | None = None,
    ) -> "Reader":
        """Open an extractive checkpoint, by Hub name or folder, or a folder that training wrote.

        By default it runs on CUDA in fp16 when there is a GPU, and else on all cores in int8.
        """
        hardware = Hardware.choose(device, precision, threads)
        checkpoint, folder = find_model(model)
        return cls(AnswerHead.load(checkpoint, hardware), Navigator.load(folder))

    def ask(
        self,
        question: str,
        document: Source | Sequence[Source],
        *,
        top_k: int = 3,
        effort: Effort = "balanced",
        history: Iterable[Sequence[str | None]] = (),
    ) -> Result:
        """`document` is a `Path`, a `Document`, the text as a `str`, or a list of them.

        `history` is the earlier (question, answer) pairs, oldest first, with None for no answer.
        """
        return self.ask_many([question], document, top_k=top_k, effort=effort, history=history)[0]

    def ask_many(
        self,
        questions: Iterable[str],
        document: Source | Sequence[Source],
        *,
        top_k: int = 3,
        effort: Effort = "balanced",
        history: Iterable[Sequence[str | None]] = (),
    ) -> list[Result]:
        """Answer as `ask` would, one result a question, with the reads in shared batches."""
        if isinstance(questions, str):
            raise TypeError("ask_many takes a list of questions; for one question, call ask")
        documents, turns = _as_documents(document), as_history(history)
        return self.answer([Query(q, documents, turns) for q in questions], top_k, effort)

    def answer(self, queries: Sequence[Query], top_k: int, effort: Effort) -> list[Result]:
        """The general form of `ask_many`: each question has its own documents and history."""
        check_effort(effort)
        if top_k < 1:
            raise InputError("top_k must be 1 or more")
        for query in queries:
            check_question(query.question, self.loop.head.tokenizer)
        largest = max((sum(len(d.text) for d in query.documents) for query in queries), default=0)
        size = min(max(_BATCH_CHARACTERS // (largest + 1), 1), BATCH)
        batches = (queries[first : first + size] for first in range(0, len(queries), size))
        return [result for batch in batches for result in self._answer(batch, top_k, effort)]

    def for_data_sets(self, cache_reads: bool = True) -> "Reader":
        """The same reader for a long pass: it keeps few indexes, and its reads go to disk."""
        head = self.loop.head.with_read_cache() if cache_reads else self.loop.head
        return Reader(head, self.loop.navigator, IndexCache(head.tokenizer, STREAMING_TOKENS))

    def _answer(self, queries: Sequence[Query], top_k: int, effort: Effort) -> list[Result]:
        policy = Planned(Sweep()) if effort == "full" else self.policy
        searches = [
            self.loop.search(question, tuple(documents), history)
            for question, documents, history in queries
        ]
        episodes = [
            Episode(search, policy.actions, PRICES[effort]) if search else None
            for search in searches
        ]
        self.loop.run([episode for episode in episodes if episode], policy)
        abstain_below = self.loop.navigator.settings.abstain_below
        return [
            summarise(question, episode, documents, top_k, abstain_below)
            if episode
            else Result(question)
            for (question, documents, _), episode in zip(queries, episodes, strict=True)
        ]


def find_model(model: str | os.PathLike[str] | None) -> tuple[Checkpoint, Path]:
    """A model's encoder, and the folder of its navigator: the shipped one for a bare checkpoint."""
    folder = navigator.DEFAULT if model is None else Path(model).expanduser()
    if not (folder / navigator.SETTINGS).is_file():
        if (folder / navigator.UNFINISHED).is_file():
            raise ModelError(f"training into {folder} has not finished: its command will resume it")
        return find_checkpoint(os.fspath(model or "")), navigator.DEFAULT
    own = folder / navigator.OWN_ENCODER
    return find_checkpoint(str(own) if own.is_dir() else Settings.load(folder).encoder), folder


def _as_documents(given: Source | Sequence[Source]) -> list[Document]:
    match given:
        case Document():
            return [given]
        case str():
            return [Document(given)]
        case os.PathLike():
            return [Document.load(file) for file in files_in(Path(given))]
        case list() | tuple():
            if not given:
                raise InputError("there is no document to ask")
            return [document for source in given for document in _as_documents(source)]
    raise TypeError(f"a document is a Path, a Document or a str, not {type(given).__name__}")
