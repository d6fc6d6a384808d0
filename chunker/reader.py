"""The way in from Python."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from chunker.effort import PRICES, Effort
from chunker.encoder.checkpoint import Checkpoint, find_checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.errors import InputError
from chunker.keywords.question import check_question
from chunker.navigator import navigator
from chunker.navigator.navigator import Navigator, Settings
from chunker.reading.actions import LEARNABLE
from chunker.reading.episode import Episode
from chunker.reading.loop import BATCH, ReadingLoop
from chunker.reading.policies import Learned, Policy, Sliding
from chunker.result import Result, summarise
from chunker.text.document import Document

Source = Document | os.PathLike[str] | str


class Reader:
    """Answers questions about long documents.

    >>> reader = Reader.load()
    >>> reader.ask("Who founded the firm?", "Uma founded the firm in 1990.").answer.text
    'Uma'
    """

    def __init__(self, head: AnswerHead, navigator: Navigator) -> None:
        self.loop = ReadingLoop(head, navigator)
        self.policy: Policy = Learned(navigator.policy, LEARNABLE[navigator.settings.actions])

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
    ) -> Result:
        """`document` is a `Path`, a `Document`, the text as a `str`, or a list of them."""
        return self.ask_many([question], document, top_k=top_k, effort=effort)[0]

    def ask_many(
        self,
        questions: Iterable[str],
        document: Source | Sequence[Source],
        *,
        top_k: int = 3,
        effort: Effort = "balanced",
    ) -> list[Result]:
        """Answer as `ask` would, one result a question, with the reads in shared batches."""
        if isinstance(questions, str):
            raise TypeError("ask_many takes a list of questions; for one question, call ask")
        if effort not in PRICES:
            raise InputError(f"effort is one of {', '.join(PRICES)}, not {effort!r}")
        if top_k < 1:
            raise InputError("top_k must be 1 or more")
        questions, documents = list(questions), _as_documents(document)
        for question in questions:
            check_question(question, self.loop.head.tokenizer)
        return [
            result
            for first in range(0, len(questions), BATCH)
            for result in self._answer(questions[first : first + BATCH], documents, top_k, effort)
        ]

    def _answer(
        self, questions: list[str], documents: list[Document], top_k: int, effort: Effort
    ) -> list[Result]:
        policy = Sliding() if effort == "full" else self.policy
        texts = tuple(document.text for document in documents)
        searches = [self.loop.search(question, texts) for question in questions]
        episodes = [
            Episode(search, policy.actions, PRICES[effort]) for search in searches if search
        ]
        if not episodes:
            return [Result(question) for question in questions]
        self.loop.run(episodes, policy)
        abstain_below = self.loop.navigator.settings.abstain_below
        return [
            summarise(question, episode, documents, top_k, abstain_below)
            for question, episode in zip(questions, episodes, strict=True)
        ]


def find_model(model: str | os.PathLike[str] | None) -> tuple[Checkpoint, Path]:
    """A model's encoder, and the folder of its navigator: the shipped one for a bare checkpoint."""
    folder = navigator.DEFAULT if model is None else Path(model).expanduser()
    if not (folder / navigator.SETTINGS).is_file():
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
            return [Document.load(given)]
        case list() | tuple():
            if not given:
                raise InputError("there is no document to ask")
            return [document for source in given for document in _as_documents(source)]
    raise TypeError(f"a document is a Path, a Document or a str, not {type(given).__name__}")
