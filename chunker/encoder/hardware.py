"""Choose the device and precision that the encoder runs in."""

import ctypes
import logging
import re
import sys
import warnings
from dataclasses import dataclass
from functools import cache

from chunker.errors import InputError, first_line

log = logging.getLogger(__name__)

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
        kind, number = parse_device(device := device or _default_device())
        if kind == "cuda" and (fault := _cuda_fault(number or 0)):
            raise InputError(f"cannot use {device}: {fault}")
        offered = _PRECISIONS[kind]
        if precision is not None and precision not in offered:
            raise InputError(f"precision on {kind} is {' or '.join(offered)}, not {precision!r}")
        if threads is not None and threads < 1:
            raise InputError("threads must be 1 or more")
        return cls(device, precision or offered[0], threads)


def parse_device(device: str) -> tuple[str, int | None]:
    """Its kind, and its number if it has one."""
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}: choose cpu, cuda or cuda:N")
    kind, _, number = device.partition(":")
    return kind, int(number) if number else None


@cache
def _default_device() -> str:
    if _cuda_devices() and (fault := _cuda_fault(0)):
        log.warning("The GPU cannot be used, so the CPU is: %s", fault)
        return "cpu"
    return "cuda" if _cuda_devices() else "cpu"


def _cuda_devices() -> int:
    try:  # Importing PyTorch takes seconds, so look for NVIDIA's driver first.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()


def _cuda_fault(number: int) -> str | None:
    """PyTorch also counts a card that is too old for it, or whose driver is. A product tells."""
    if number >= _cuda_devices():
        return "PyTorch finds no such device on this machine"
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(8, 8, dtype=torch.float16, device=f"cuda:{number}")
            (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return first_line(error)
    return None
