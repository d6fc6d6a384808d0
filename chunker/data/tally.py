"""Running means by group, so that scoring needs no memory for each question."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping


class Means:
    """The mean of each mark, over the questions that have it."""

    def __init__(self) -> None:
        self.count = 0
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def add(self, marks: Mapping[str, float]) -> None:
        self.count += 1
        self._counts.update(marks.keys())
        for name, mark in marks.items():
            self._sums[name] += mark

    def __contains__(self, name: str) -> bool:
        return name in self._counts

    def __getitem__(self, name: str) -> float:
        return self._sums[name] / max(self._counts[name], 1)

    def get(self, name: str) -> float | None:
        return self[name] if name in self._counts else None

    def percent(self, name: str) -> float:
        return 100 * self[name]


class Tally:
    def __init__(self) -> None:
        self.all = Means()
        self.groups: defaultdict[Hashable, Means] = defaultdict(Means)

    def add(self, marks: Mapping[str, float], groups: Iterable[Hashable] = ()) -> None:
        for means in (self.all, *(self.groups[group] for group in groups)):
            means.add(marks)
