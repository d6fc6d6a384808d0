"""All of a joint run that stays with the driver: the data, the checkpoints and the curves."""

from chunker.data.examples import Example, sample
from chunker_agents.corpus import Corpus
from chunker_agents.curves import Curves
from chunker_agents.recipes import JointRecipe
from chunker_agents.run import Run


class Desk:
    """Workers reach it through Ray, and so need no shared file system."""

    def __init__(self, recipe: JointRecipe, corpus: Corpus, run: Run) -> None:
        self._recipe, self._corpus, self._run = recipe, corpus, run
        self._epochs: dict[int, list[Example]] = {}
        self._curves: Curves | None = None
        self._step = 0

    def batch(self, step: int) -> list[Example]:
        train, size = self._corpus.train, self._recipe.batch
        places = [divmod(number, len(train)) for number in range(step * size, (step + 1) * size)]
        self._epochs = {
            epoch: self._epochs.get(epoch) or sample(train, None, self._recipe.seed + epoch)
            for epoch in {epoch for epoch, _ in places}
        }
        return [self._epochs[epoch][number].loaded() for epoch, number in places]

    def held_out(self) -> list[Example]:
        count = self._recipe.scored_questions
        return [example.loaded() for example in self._corpus.held_out[:count]]

    def load(self, name: str) -> bytes | None:
        return self._run.shelf.get(name)

    def save(self, name: str, content: bytes) -> None:
        self._run.shelf.put(name, content)

    def begin(self, step: int) -> None:
        self.close()
        self._curves, self._step = Curves(self._run.out, step), step

    def report(self, step: int, group: str, figures: dict[str, float]) -> None:
        assert self._curves is not None
        self._curves.add(step, group, figures)
        self._step = step

    def step(self) -> int:
        return self._step

    def close(self) -> None:
        if self._curves:
            self._curves.close()
            self._curves = None
