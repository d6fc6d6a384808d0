"""Training curves for TensorBoard."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar


class Curves:
    """Written at once. `SummaryWriter` has a thread for that, and hangs if a full disk ends it."""

    def __init__(self, out: Path, step: int) -> None:
        """TensorBoard drops what an interrupted run wrote after `step`."""
        (folder := out / "curves").mkdir(exist_ok=True)
        self._writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}")
        self._write(step + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, group: str, figures: Mapping[str, float]) -> None:
        for name, figure in figures.items():
            self._write(step, summary=scalar(f"{group}/{name}", figure))

    def close(self) -> None:
        self._writer.close()

    def _write(self, step: int, **content: object) -> None:
        self._writer.write_event(Event(wall_time=time.time(), step=step, **content))
        self._writer.flush()
