"""Advance episodes in batches: read what they wait for, assess it, and let a policy act."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from chunker.encoder.head import AnswerHead
from chunker.encoder.probes import LogitScale, measure_scale
from chunker.errors import InputError, UnaskableError
from chunker.keywords.digests import CONTEXT_TOKENS
from chunker.keywords.history import History
from chunker.keywords.question import Question
from chunker.keywords.regions import GRID
from chunker.keywords.search import Search
from chunker.navigator.navigator import Navigator
from chunker.reading.assessment import assess
from chunker.reading.episode import Episode, Situation
from chunker.reading.policies import Policy
from chunker.reading.read import Read, describe
from chunker.text.index import Index, IndexCache, Sources, Window
from chunker.text.language import has_english_word
from chunker.text.sentences import MAX_SENTENCE_TOKENS

BATCH = 64
"""The most windows, beyond one an episode, that are in memory at once."""


def check_language(question: str, index: Index, head: AnswerHead) -> None:
    """Refuse what the model would answer with confident nonsense."""
    if index.unknown_share > 0.5:
        raise UnaskableError(
            "the text is mostly in a script that this model cannot read: choose a model for its "
            "language with --model, or train one, as for Chinese with `chunker train syntax-graph "
            "--model google-bert/bert-base-chinese --data DATA --out DIR`"
        )
    if head.extras.identity or not head.tokenizer.is_english_only:
        return  # A model that was trained here may have learned another language.
    languages = index.languages
    if languages.is_mostly_foreign and not (languages.has_english and has_english_word(question)):
        raise UnaskableError(
            "the text is mostly not in English, which is all that this model reads: "
            "choose a model for its language with --model"
        )


class ReadingLoop:
    def __init__(
        self, head: AnswerHead, navigator: Navigator, indexes: IndexCache | None = None
    ) -> None:
        if navigator.settings.bound_to not in (None, head.extras.identity):
            raise InputError("this policy was trained with its own encoder: give it as the model")
        if navigator.settings.format == 1 and head.scale == LogitScale():
            # Its value network was trained on the measured scale, however poor that was.
            head = replace(head, scale=measure_scale(head.encoder, head.inputs, always=True))
        self.head, self.navigator = head, navigator
        self.indexes = indexes or IndexCache(head.tokenizer)

    def search(self, question: str, documents: Sources, history: History = ()) -> Search | None:
        """Score the keywords. There is nothing to search in texts that have no words."""
        index, navigator = self.indexes.get(documents or ("",)), self.navigator
        parsed = Question.parse(question, index, self.head.tokenizer, history)
        if not len(index.word_rows):
            return None
        check_language(question, index, self.head)
        window, longest = navigator.settings.window, self.head.inputs.longest
        if window + GRID > longest:
            raise InputError(f"a window of {window} tokens does not fit this model's {longest}")
        # A long question takes room from the window, and is itself never cut.
        room = longest - len(parsed.ids)
        window = min(window, max(room // GRID, 1) * GRID)
        gathers = navigator.settings.digests and window >= MAX_SENTENCE_TOKENS
        digest = gathers * min(2 * window, room)
        context = min(CONTEXT_TOKENS, room - digest)
        return Search(parsed, index, navigator.scorers, window, digest, context)

    def run(self, episodes: Sequence[Episode], policy: Policy) -> None:
        """Take episodes to their end."""
        self.advance(episodes)
        while episodes := [episode for episode in episodes if not episode.done]:
            for episode, action in zip(episodes, policy.choose(episodes), strict=True):
                episode.act(action)
            self.advance(episodes)

    def advance(self, episodes: Sequence[Episode]) -> None:
        """Do every read that the episodes are waiting for."""
        while episodes := [episode for episode in episodes if episode.queue]:
            depth = max(BATCH // len(episodes), 1)
            wanted = [(e, window) for e in episodes for window in islice(e.queue, depth)]
            reads = self._read_for(wanted)
            for _ in range(depth):
                if not (waiting := [e for e in episodes if e.queue and (e, e.queue[0]) in reads]):
                    break
                for episode in waiting:
                    episode.remember(reads[episode, episode.queue[0]])
                self._assess(waiting)

    def read(self, wanted: Sequence[tuple[Search, Window]]) -> list[Read]:
        """Read windows as one batch."""
        inputs = [self.head.inputs.of_window(s.question, s.index, window) for s, window in wanted]
        return [
            describe(search, window, logits, self.head.scale)
            for (search, window), logits in zip(wanted, self.head.read(inputs), strict=True)
        ]

    def _assess(self, episodes: list[Episode]) -> None:
        new = []
        for episode in episodes:
            if situation := episode.recall():
                episode.conclude(situation)
            else:
                new.append(episode)
        if new:
            verdicts = assess(self.navigator.value, [(e.search, e.memory) for e in new])
            for episode, verdict in zip(new, verdicts, strict=True):
                episode.conclude(Situation(verdict))

    def _read_for(self, wanted: list[tuple[Episode, Window]]) -> dict[tuple[Episode, Window], Read]:
        reads = {(e, w): e.known[w] for e, w in wanted if e.known and w in e.known}
        if unknown := [pair for pair in wanted if pair not in reads]:
            fresh = self.read([(episode.search, window) for episode, window in unknown])
            for (episode, window), read in zip(unknown, fresh, strict=True):
                reads[episode, window] = read
                if episode.known is not None:
                    episode.known[window] = read
        return reads
