"""A list of strings as two arrays, so that millions of them load at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Strings:
    utf8: NDArray[np.uint8]
    edges: NDArray[np.int64]

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode(errors="replace") for string in strings]
        edges = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, number: int) -> str:
        return self.utf8[self.edges[number] : self.edges[number + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        content = self.utf8.tobytes()
        return (content[start:end].decode() for start, end in pairwise(self.edges.tolist()))
