"""Let the reads of concurrent requests share the encoder's batches."""

from collections.abc import Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread

from chunker.encoder.protocol import Encoder, Output
from chunker.text.tokenizer import EncoderInput


class BatchingEncoder:
    """A batch takes up to `turn` windows from each waiting caller, so none holds up the others."""

    def __init__(self, encoder: Encoder, turn: int) -> None:
        self._encoder, self._turn = encoder, turn
        self._waiting: SimpleQueue[tuple[Sequence[EncoderInput], Future[list[Output]]]] = (
            SimpleQueue()
        )
        Thread(target=self._serve, name="encoder", daemon=True).start()

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        outputs: list[Output] = []
        for first in range(0, len(inputs), self._turn):
            reply: Future[list[Output]] = Future()
            self._waiting.put((inputs[first : first + self._turn], reply))
            outputs += reply.result()
        return outputs

    def _serve(self) -> None:
        while True:
            turns = [self._waiting.get()]
            turns += [self._waiting.get() for _ in range(self._waiting.qsize())]
            try:
                outputs = iter(self._encoder.read([one for inputs, _ in turns for one in inputs]))
                replies = [[next(outputs) for _ in inputs] for inputs, _ in turns]
            except Exception as error:  # It is raised in each caller, and the thread goes on.
                for _, reply in turns:
                    reply.set_exception(error)
            else:
                for (_, reply), own in zip(turns, replies, strict=True):
                    reply.set_result(own)
