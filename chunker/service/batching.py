"""Let concurrent requests share one encoder."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread, get_ident

from chunker.encoder.onnx_encoder import OnnxEncoder
from chunker.encoder.protocol import Encoder, Output
from chunker.runtime import usable_cores
from chunker.service.cancellation import raise_if_cancelled
from chunker.text.tokenizer import EncoderInput

_TURN = 32


def shared(encoder: Encoder) -> Encoder:
    """On a CPU each window runs by itself anyway, so side by side is quicker than in a batch."""
    return TakingTurns(encoder) if isinstance(encoder, OnnxEncoder) else BatchingEncoder(encoder)


class TakingTurns:
    """One window a core at once, in the order of asking, so that no caller holds up the others."""

    def __init__(self, encoder: OnnxEncoder) -> None:
        self._on_all_cores, self._on_one_core = encoder, OnnxEncoder(encoder.file, threads=1)
        self._cores = ThreadPoolExecutor(encoder.threads or usable_cores(), "encoder")
        self._callers: set[int] = set()

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        self._callers.add(caller := get_ident())
        try:
            return list(map(self._in_turn, inputs))
        finally:
            self._callers.remove(caller)

    def _in_turn(self, one: EncoderInput) -> Output:
        raise_if_cancelled()
        return self._cores.submit(self._read, one).result()

    def _read(self, one: EncoderInput) -> Output:
        """All cores give a lone caller its answer soonest. One each gives many callers more."""
        return (self._on_one_core if len(self._callers) > 1 else self._on_all_cores).read([one])[0]


class BatchingEncoder:
    """A batch takes only a few windows from each waiting caller, so none holds up the others."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._waiting: SimpleQueue[tuple[Sequence[EncoderInput], Future[list[Output]]]] = (
            SimpleQueue()
        )
        Thread(target=self._serve, name="encoder", daemon=True).start()

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        outputs: list[Output] = []
        for first in range(0, len(inputs), _TURN):
            raise_if_cancelled()
            reply: Future[list[Output]] = Future()
            self._waiting.put((inputs[first : first + _TURN], reply))
            outputs += reply.result()
        return outputs

    def _serve(self) -> None:
        while True:
            self._read_a_batch()  # In a frame of its own, so that no window outlives its request.

    def _read_a_batch(self) -> None:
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
