"""The state machine of one question. Environments, `ask` and evaluation all run this one."""

from collections import deque
from collections.abc import Container, Hashable, MutableMapping
from dataclasses import dataclass

import numpy as np

from chunker.arrays import Bools, Floats
from chunker.errors import InputError
from chunker.keywords.search import Search
from chunker.reading.actions import HOP, JOIN, JUMP, START, STOP, ActionSet, next_jump
from chunker.reading.assessment import MEMORY, Assessment
from chunker.reading.hops import Chain
from chunker.reading.read import Read
from chunker.text.index import Piece, Window

_MIN_MARGIN, _MIN_MARGIN_WITHOUT_KEYWORDS, _FEW_KEYWORDS = 0.05, 0.2, 0.1
"""No answer is given from a window that the encoder rates as it does unrelated text. In a text of a
few words, a span can otherwise pass the threshold just by having no rivals."""


@dataclass(frozen=True)
class Visit:
    window: Window
    action: str
    value: float


@dataclass(slots=True)
class Situation:
    """What follows from the windows read so far, whatever the price. It is filled in as needed."""

    assessment: Assessment
    targets: list[Window | None] | None = None
    findings: Floats | None = None
    """Its part of the observation."""


class Episode:
    """Alternates between waiting for reads (`queue`) and waiting for an action, until `done`.

    `price` is what one read costs, in F1 from 0 to 1. With a `menu`, actions that lead to any other
    window are masked. `known` lets episodes on one search share what they have read.

    If the encoder scores evidence, the episode also follows that up by itself, and its last read
    is the best evidence together.
    """

    situation: Situation
    situations: MutableMapping[Hashable, Situation] | None = None
    """Episodes under one unchanging value network may share these."""

    def __init__(
        self,
        search: Search,
        actions: ActionSet,
        price: float = 0.0,
        menu: Container[Window] | None = None,
        known: dict[Window, Read] | None = None,
    ) -> None:
        self.search, self.actions, self.price, self.known = search, actions, price, known
        self.queue = deque(actions.opening(search))
        self.trail: list[Visit] = []
        self.memory: list[Read] = []
        self.unread = search.probabilities.copy()
        """For each sentence, the keyword probability that has not been read yet."""
        self.paid_reads = len(self.queue)
        self._menu = menu
        self._action, self.has_stopped = START, False
        self._chain: Chain | None = None

    @property
    def assessment(self) -> Assessment:
        """The value network's verdict after the latest read."""
        return self.situation.assessment

    @property
    def is_ending(self) -> bool:
        """There is no decision left, though there may be a read."""
        return self.has_stopped or self.paid_reads >= self.actions.budget

    @property
    def done(self) -> bool:
        return self.is_ending and not self.queue

    @property
    def targets(self) -> list[Window | None]:
        if self.situation.targets is None:
            read = {visit.window for visit in self.trail}
            guide = self._chain.guide if self._chain else self.search
            self.situation.targets = self.actions.targets(guide, self.trail[-1].window, read)
        return self.situation.targets

    @property
    def mask(self) -> Bools:
        """The legal actions. `stop` always is."""
        return np.array(
            [
                name == STOP if target is None else self._menu is None or target in self._menu
                for name, target in zip(self.actions.names, self.targets, strict=True)
            ]
        )

    @property
    def best_read(self) -> Read:
        return self.memory[self.assessment.best[0]]

    @property
    def best(self) -> tuple[Piece, float] | None:
        """The best candidate so far, and its score."""
        number, slot = self.assessment.best
        spans = self.memory[number].spans
        return (spans[slot], float(self.assessment.scores[number, slot])) if spans else None

    def answer(self, abstain_below: float | None) -> Piece | None:
        """The best candidate, if it is good enough to stand by. With None, any is."""
        if (best := self.best) is None or abstain_below is None:
            return best[0] if best else None
        span, score = best
        shares_words = self.search.coverage.max() >= _FEW_KEYWORDS
        floor = _MIN_MARGIN if shares_words else _MIN_MARGIN_WITHOUT_KEYWORDS
        return span if score >= abstain_below and self.best_read.margin >= floor else None

    def act(self, action: int | str) -> None:
        """Take an action, by name or number. A masked one reads nothing, but costs a read."""
        if self.is_ending or self.queue:
            raise RuntimeError("this episode is not waiting for an action")
        names = self.actions.names
        if action not in names and action not in range(len(names)):
            raise InputError(f"{action!r} is not one of the actions {', '.join(names)}")
        action = names.index(action) if isinstance(action, str) else action
        self._action, self.has_stopped = names[action], names[action] == STOP
        self.paid_reads += not self.has_stopped
        if (target := self.targets[action]) and self.mask[action]:
            self.queue.append(target)
        self._follow_evidence()

    def remember(self, read: Read) -> None:
        """Add the read of the window at the head of the queue. `conclude` must follow."""
        if self._action == JOIN:  # The final answer comes from the evidence together.
            self.memory.clear()
        elif len(read.logits.evidence):
            self._chain = self._chain or Chain(self.search)
            self._chain.add(read)
        if read.window in (windows := [earlier.window for earlier in self.memory]):
            del self.memory[windows.index(read.window)]  # A reread must not vote twice.
        elif len(self.memory) == MEMORY:  # Forget the least promising, so memory stays bounded.
            del self.memory[int(self.assessment.scores.max(axis=1).argmin())]
        self.memory.append(read)
        for piece in self.queue.popleft():
            self.search.regions.mark_read(piece, self.unread)

    def recall(self) -> Situation | None:
        """That of an earlier episode which read the same windows."""
        return None if self.situations is None else self.situations.get(self._path())

    def conclude(self, situation: Situation) -> None:
        if self.situations is not None:
            self.situations.setdefault(self._path(), situation)
        self.situation = situation
        self.trail.append(Visit(self.memory[-1].window, self._action, self.assessment.holds_answer))
        self._follow_evidence()

    def _follow_evidence(self) -> None:
        if not (chain := self._chain) or self.queue or self._action == JOIN:
            return
        if self.is_ending:
            if len(self.trail) > 1 and (joined := chain.joined()):
                self._action = JOIN
                self.queue.append(joined)
        # The budget's last read is left to the policy, so only an action ever ends an episode.
        elif (
            chain.leads and JUMP in self.actions.names and self.paid_reads + 1 < self.actions.budget
        ):
            chain.leads -= 1
            if target := next_jump(chain.guide, [visit.window for visit in self.trail]):
                self._action, self.paid_reads = HOP, self.paid_reads + 1
                self.queue.append(target)

    def _path(self) -> Hashable:
        windows = (*(visit.window for visit in self.trail), self.memory[-1].window)
        return self.search, self.actions, self._action == JOIN, *windows
