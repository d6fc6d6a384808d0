"""The one place where Ray is started or joined."""

import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from huggingface_hub.constants import HF_HOME

from chunker.cache import cache_root
from chunker.encoder.hardware import parse_device
from chunker.errors import InputError, first_line
from chunker.runtime import usable_cores

# By default a stray call after shutdown starts a new Ray, which would have none of our settings.
_ALWAYS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_AUTO_CONNECT": "0"}
_CONNECT_SECONDS = 10
_TOKEN = secrets.token_hex()
"""One for the process, because Ray keeps the first that it is given."""


@contextmanager
def ray_session(
    address: str | None = None, cpus: int = 1, device: str | None = None
) -> Iterator[None]:
    """Join the cluster at `address`, or start a Ray of `cpus` or more that stays on loopback."""
    number = parse_device(device)[1] if device else None
    if address and number is not None:
        raise InputError("on a cluster, Ray chooses the GPUs: pass --device cuda")
    settings = {} if address else _local_settings() | _only_gpu(number)
    with (
        tempfile.TemporaryDirectory(prefix="chunker-") as home,
        patch.dict(os.environ, _ALWAYS | settings),
    ):
        import ray  # It reads those settings as it is imported.

        try:
            if address:
                _join(address)
            else:
                _start(Path(home), max(cpus, usable_cores()))
            yield
        finally:
            ray.shutdown(wait_for_processes=True)


def _local_settings() -> dict[str, str]:
    loopback = next((name for _, name in socket.if_nameindex() if name.startswith("lo")), "lo")
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray to 127.0.0.1.
        "GLOO_SOCKET_IFNAME": loopback,
        "NCCL_SOCKET_IFNAME": loopback,
        # Without a token, any user of this machine could have Ray run their code.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": _TOKEN,
        # Ray's processes get another home, and must still find the caches.
        "HF_HOME": HF_HOME,
        "CHUNKER_CACHE": str(cache_root().absolute()),
        "PYTHONUSERBASE": site.getuserbase(),
    }


def _only_gpu(number: int | None) -> dict[str, str]:
    if number is None:
        return {}
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return {"CUDA_VISIBLE_DEVICES": str(number)}
    return {"CUDA_VISIBLE_DEVICES": "".join(listed.split(",")[number : number + 1])}


def home_settings(home: Path) -> dict[str, str]:
    """Make `home` the home folder, on Windows too."""
    return dict.fromkeys(("HOME", "USERPROFILE"), str(home))


def _start(home: Path, cpus: int) -> None:
    import ray
    from ray._private.ray_constants import ENABLE_RAY_CLUSTER

    if ENABLE_RAY_CLUSTER:
        raise RuntimeError("Ray was imported too early to be kept on loopback")
    # Without this file, Ray asks cloud metadata addresses which cloud it is on.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with patch.dict(os.environ, home_settings(home)):
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )


def _join(address: str) -> None:
    import ray

    host, _, port = address.rpartition(":")
    try:
        if port.isdigit() and "/" not in host:  # Ray itself would keep trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        elif address != "auto":
            raise ValueError("give HOST:PORT or auto")
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join Ray at {address}: {first_line(error)}") from error
