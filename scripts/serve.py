"""`chunker serve`"""

import signal
import socket
from functools import partial
from importlib.util import find_spec
from threading import Event
from typing import Annotated, Any

import typer

from chunker import InputError, Reader
from chunker.encoder.hardware import Hardware
from chunker.runtime import usable_cores

from . import options

_NEEDED = ("fastapi", "fastapi_offline", "prometheus_client", "python_multipart", "uvicorn")
_SHORTEST_TOKEN = 16


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="CHUNKER_TOKEN", help="What clients must send as a bearer.")
    ] = None,
    replicas: Annotated[int | None, typer.Option(min=1, help="Run this many on Ray Serve.")] = None,
    ray_address: options.RayAddress = None,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Answer over HTTP, and in a web page."""
    on_ray = bool(replicas or ray_address)
    if not all(map(find_spec, [*_NEEDED, *["ray"] * on_ray])):
        extras = "serve,train" if on_ray else "serve"
        raise InputError(
            f'serving needs an extra: in a clone of Chunker, pip install ".[{extras}]"'
        )
    from chunker.service.guard import LOOPBACK

    if token is None and host not in LOOPBACK:
        raise InputError(
            f"others could reach {host}: set CHUNKER_TOKEN to a secret for them to send"
        )
    if token is not None and (len(token) < _SHORTEST_TOKEN or not token.isascii()):
        raise InputError(f"the token must have {_SHORTEST_TOKEN} ASCII characters or more")
    ready = f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}. Ctrl-C stops it."
    if not ray_address:
        _check_free(host, port)
    if not on_ray:
        import uvicorn

        from chunker.service.app import create_app
        from chunker.service.limits import DRAIN_SECONDS

        app = create_app(
            Reader.load(model, device=device, precision=precision, threads=threads), token
        )
        print(ready, flush=True)
        # The access log is off because a path holds its document's handle.
        quiet: dict[str, Any] = {"log_level": "warning", "access_log": False}
        uvicorn.run(app, host=host, port=port, timeout_graceful_shutdown=DRAIN_SECONDS, **quiet)
        return

    from chunker.cluster.resources import plan_on_ray
    from chunker.cluster.session import ray_session

    count, stop = replicas or 1, Event()
    threads = threads or (1 if ray_address else max(usable_cores() // count, 1))
    with ray_session(ray_address, count, device):
        from chunker.service.replicas import running_replicas

        plan = plan_on_ray("replica", count, device)
        if not plan.gpus:
            Hardware.choose("cpu", precision)  # A replica's refusal would come as a traceback.
        hardware = partial(Hardware.choose, plan.device, precision, threads)
        with running_replicas(model, hardware, plan, (host, port), token, not ray_address):
            for ending in (signal.SIGINT, signal.SIGTERM):
                signal.signal(ending, lambda *_: stop.set())
            print(ready, flush=True)
            stop.wait()


def _check_free(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(f"cannot listen on port {port} of {host}: {error.strerror}") from error
