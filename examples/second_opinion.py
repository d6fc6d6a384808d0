"""A policy of your own, for `chunker compare --policy examples/second_opinion.py:SecondOpinion`."""

from chunker.reading.actions import Skim


class SecondOpinion:
    """Always reads two windows, and a third if no answer is then likely."""

    actions = Skim(budget=3)

    def choose(self, episodes):
        return ["jump" if self._wants_more(episode) else "stop" for episode in episodes]

    def _wants_more(self, episode):
        _, score = episode.best or (None, 0.0)
        return len(episode.trail) < 2 or score < 0.5
