"""Choose the device and precision that the encoder runs in."""

import ctypes
import re
import sys
from dataclasses import dataclass

from chunker.errors import InputError

_PRECISIONS = {"cpu": ("int8", "fp32"), "cuda": ("fp16", "fp32")}
"""The first of each is its default."""


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str
    threads: int | None = None

    @classmethod
    def choose(
        cls, device: str | None = None, precision: str | None = None, threads: int | None = None
    ) -> "Hardware":
        if device is None:
            device = "cuda" if _cuda_devices() else "cpu"
        if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
            raise InputError(f"unknown device {device!r}: choose cpu, cuda or cuda:N")
        kind, _, number = device.partition(":")
        if kind == "cuda" and int(number or 0) >= _cuda_devices():
            raise InputError(f"PyTorch finds no device {device} on this machine")
        offered = _PRECISIONS[kind]
        if precision is not None and precision not in offered:
            raise InputError(f"precision on {kind} is {' or '.join(offered)}, not {precision!r}")
        if threads is not None and threads < 1:
            raise InputError("threads must be 1 or more")
        return cls(device, precision or offered[0], threads)


def _cuda_devices() -> int:
    try:  # Importing PyTorch takes seconds, so look for NVIDIA's driver first.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()
