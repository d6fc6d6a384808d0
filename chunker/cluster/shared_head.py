"""The answer head as a Ray actor, which holds the one copy of the encoder for many workers."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import ray

from chunker.cluster.parcel import Parcel
from chunker.cluster.pinned import Pinned
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.encoder.protocol import Output
from chunker.encoder.read_cache import input_key
from chunker.text.tokenizer import EncoderInput

QUEUED_REQUESTS = 64
"""Past this many, a worker's request waits to be let in."""

BATCH = 256
"""A batch takes waiting requests until it has this many windows."""

_RESTARTS = 5

Request = tuple[Sequence[EncoderInput], "asyncio.Future[list[Output]]"]


class SharedHead:
    """Requests that arrive while the encoder is busy make up its next batch."""

    def __init__(self, load: Callable[[], AnswerHead]) -> None:
        self._load = load
        self._queue: asyncio.Queue[Request] = asyncio.Queue(QUEUED_REQUESTS)
        self._server: asyncio.Task[None] | None = None

    @cached_property
    def _head(self) -> AnswerHead:
        """Not loaded in the constructor, whose errors reach the caller only as a dead actor."""
        return self._load()

    async def without_encoder(self) -> AnswerHead:
        return replace(self._head, encoder=RemoteEncoder([]))

    async def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        self._server = self._server or asyncio.create_task(self._serve())
        reply: asyncio.Future[list[Output]] = asyncio.get_running_loop().create_future()
        await self._queue.put((inputs, reply))
        return await reply

    async def _serve(self) -> None:
        while True:
            requests = [await self._queue.get()]
            while not self._queue.empty() and sum(len(inputs) for inputs, _ in requests) < BATCH:
                requests.append(self._queue.get_nowait())
            batch = [given for inputs, _ in requests for given in inputs]
            try:
                outputs = iter(await asyncio.to_thread(self._head.encoder.read, batch))
            except Exception as error:  # It is raised in each worker, and the head goes on.
                for _, reply in requests:
                    reply.set_exception(error)
            else:
                for inputs, reply in requests:
                    reply.set_result([next(outputs) for _ in inputs])


class RemoteEncoder:
    """An `Encoder` over shared heads. A window always goes to the same one, and so to its cache."""

    def __init__(self, actors: Sequence[Any]) -> None:
        self.actors = actors

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        shares: defaultdict[int, list[int]] = defaultdict(list)
        for number, given in enumerate(inputs):
            shares[int.from_bytes(input_key(given)[:4]) % len(self.actors)].append(number)
        replies = [self.actors[a].read.remote([inputs[n] for n in s]) for a, s in shares.items()]
        outputs: dict[int, Output] = {}
        for share, reply in zip(shares.values(), ray.get(replies), strict=True):
            outputs.update(zip(share, reply, strict=True))
        return [outputs[number] for number in range(len(inputs))]


def load_cached_head(name: str, checkpoint: Parcel, device: str | None) -> AnswerHead:
    hardware = Hardware.choose(device)
    return AnswerHead.load(Checkpoint(name, checkpoint.open()), hardware).with_read_cache()


def share_head(load: Callable[[], AnswerHead], gpus: int = 0) -> AnswerHead:
    """A head that any process of the cluster can use: an actor on each GPU, or one on a CPU.

    An actor that dies is started again, and is asked again for the reads that it owed.
    """
    actor = ray.remote(
        num_cpus=0 if gpus else 1,  # On a GPU it mostly waits, and leaves the cores to workers.
        num_gpus=min(gpus, 1),
        max_restarts=_RESTARTS,
        max_task_retries=_RESTARTS,
    )(SharedHead)
    actors: list[Any] = [actor.remote(Pinned(load)) for _ in range(max(gpus, 1))]
    head: AnswerHead = ray.get(actors[0].without_encoder.remote())
    return replace(head, encoder=RemoteEncoder(actors))
