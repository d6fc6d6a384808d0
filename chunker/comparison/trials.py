"""Run one entrant on one question, and remember how it went."""

import hashlib
import json
import platform
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from chunker.cache import cache_root
from chunker.comparison.entrants import Entrant
from chunker.comparison.stopwatch import Stopwatch
from chunker.data.benchmark import Prediction
from chunker.data.dataset import Dataset
from chunker.data.examples import Example
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.evaluation import to_prediction
from chunker.keywords.search import Search
from chunker.reading.episode import Episode
from chunker.reading.loop import ReadingLoop
from chunker.reading.plans import Centred
from chunker.reading.policies import Planned
from chunker.result import Step, summarise
from chunker.storage import digest
from chunker.store import Store
from chunker.text.index import STREAMING_TOKENS, IndexCache, Piece


@dataclass(frozen=True)
class Trial:
    prediction: Prediction
    trail: tuple[Step, ...] = ()
    tokens: int = 0
    """What the encoder read, the question included."""
    seconds: float = 0.0
    hit: bool | None = None
    """Whether a window held a whole answer. None if the documents have none."""
    off_centre: float | None = None
    """Tokens between the middle of an answer and that of its window, at the best hit."""
    stopped: bool = False


class Referee:
    """Runs trials, one question at a time, so that their time is what a user would wait.

    Reads are cached, with their time, apart from those of other commands, which may have been made
    on a busy machine. Whole trials are cached too, unless the policy is the user's own code.
    """

    def __init__(self, head: AnswerHead, hardware: Hardware, dataset: Dataset) -> None:
        machine = digest(head.folder.name, hardware, platform.node())
        folder = cache_root() / "comparisons"
        self._clock = Stopwatch(head.encoder, folder / f"{machine}-reads.sqlite")
        self._trials = Store(folder / f"{machine}-trials.sqlite")
        self._head, self._dataset = replace(head, encoder=self._clock), dataset
        self._indexes = IndexCache(head.tokenizer, STREAMING_TOKENS)

    def trial(self, entrant: Entrant, example: Example) -> Trial:
        if entrant.is_users_code:
            return self._run(entrant, example)
        key = self._key(entrant, example)
        if stored := self._trials.get(key):
            return _unpack(stored, example)
        trial = self._run(entrant, example)
        self._trials.put({key: _pack(trial, example)})
        return trial

    def _run(self, entrant: Entrant, example: Example) -> Trial:
        loop = ReadingLoop(self._head, entrant.navigator, self._indexes)
        index = self._indexes.get(example.documents)  # All entrants share it, so it is not timed.
        answers = [index.piece_at(*span) for span in example.spans]
        began = self._clock.now()
        if (search := loop.search(example.question, example.documents, example.history)) is None:
            return Trial(Prediction(self._dataset.benchmark.no_answer))
        policy = entrant.policy or Planned(Centred(_likeliest(answers, search)))
        loop.run([episode := Episode(search, policy.actions, entrant.price)], policy)
        abstain_below = entrant.navigator.settings.abstain_below
        result = summarise(example.question, episode, example.documents, 1, abstain_below)
        seconds = self._clock.now() - began

        pieces = [piece for visit in episode.trail for piece in visit.window]
        distances = [
            abs(answer.start + answer.end - piece.start - piece.end) / 2
            for piece in pieces
            for answer in answers
            if piece.holds(answer)
        ]
        asking = len(search.question.ids) + self._head.tokenizer.special_count
        return Trial(
            to_prediction(example, result, self._dataset),
            result.trail,
            tokens=asking * len(episode.trail) + sum(piece.end - piece.start for piece in pieces),
            seconds=seconds,
            hit=bool(distances) if answers else None,
            off_centre=min(distances, default=None),
            stopped=episode.has_stopped,
        )

    def _key(self, entrant: Entrant, example: Example) -> bytes:
        navigator, dataset, policy = entrant.navigator, self._dataset, entrant.policy
        return digest(
            _code_version(),
            (entrant.label, policy and policy.actions, navigator.fingerprint, navigator.settings),
            (dataset.benchmark.name, dataset.has_unanswerable),
            (example.question, example.history, example.answers, example.offsets),
            (example.sentences, _fingerprint(example.texts)),
        ).encode()


def _likeliest(answers: list[Piece], search: Search) -> Piece | None:
    """Of an alias's many occurrences, the one that the question is probably about."""
    sentence_of = search.index.sentences.of_token
    whole = (answer for answer in answers if answer.start < answer.end)
    return max(whole, key=lambda a: search.probabilities[sentence_of[a.start]], default=None)


@cache
def _code_version() -> str:
    """So that an upgrade, or an edit to a baseline, never meets an older trial."""
    return digest([file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))])


@lru_cache(maxsize=1)
def _fingerprint(texts: tuple[str, ...]) -> list[bytes]:
    return [hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts]


def _pack(trial: Trial, example: Example) -> bytes:
    """The cache holds no user's text, so the answer and its facts go by their place."""
    given, facts = trial.prediction, list(example.sentences)
    places = ((number, text.find(given.text)) for number, text in enumerate(example.texts))
    text = next(([n, at, at + len(given.text)] for n, at in places if at >= 0), given.text)
    prediction = [text, [facts.index(fact) for fact in given.facts], given.tags]
    return json.dumps(asdict(trial) | {"prediction": prediction}).encode()


def _unpack(stored: bytes, example: Example) -> Trial:
    fields, facts = json.loads(stored), list(example.sentences)
    text, numbers, tags = fields.pop("prediction")
    if isinstance(text, list):
        text = example.texts[text[0]][text[1] : text[2]]
    prediction = Prediction(text, tuple(facts[number] for number in numbers), tags)
    return Trial(prediction, tuple(Step(**step) for step in fields.pop("trail")), **fields)
