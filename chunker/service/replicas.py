"""The same app on Ray Serve. Import this only inside a `ray_session`."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ray import serve
from ray.serve._private import replica
from ray.serve.context import _get_global_client

from chunker.cluster.parcel import Parcel
from chunker.cluster.proxy import in_actor
from chunker.cluster.resources import Plan
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.errors import InputError
from chunker.navigator.navigator import FILES, Navigator
from chunker.reader import Reader, find_model
from chunker.service.app import create_app
from chunker.service.handles import Handles
from chunker.service.limits import DEFAULT_LIMITS, DRAIN_SECONDS

_QUEUED = 64
_NAME = "chunker"


class Replica:
    def __init__(
        self, load: Callable[[], Reader], token: str | None, handles: Handles, is_local: bool
    ) -> None:
        if is_local:
            _keep_to_loopback()
        self._app = create_app(load(), token, DEFAULT_LIMITS, handles)

    def __serve_build_asgi_app__(self) -> Any:
        return self._app


@contextmanager
def running_replicas(
    model: str | None,
    hardware: Callable[[], Hardware],
    plan: Plan,
    address: tuple[str, int],
    token: str | None,
    is_local: bool,
) -> Iterator[None]:
    """The model's files go through Ray, so nodes need no shared file system.

    At the end, requests under way are finished. A cluster's other applications stay.
    """
    was_running = _check_running_serve(address)
    checkpoint, folder = find_model(model)
    name, encoder = checkpoint.name, Parcel(checkpoint.files)
    navigator, limits = Parcel(folder / file for file in FILES), DEFAULT_LIMITS

    def load() -> Reader:
        head = AnswerHead.load(Checkpoint(name, encoder.open()), hardware())
        return Reader(head, Navigator.load(navigator.open()))

    quiet = {"enable_access_log": False, "log_level": logging.ERROR}  # A path holds its handle.
    if not was_running:
        serve.start("HeadOnly", {"host": address[0], "port": address[1]}, logging_config=quiet)
    # One for all replicas, so that a follow-up may reach any of them.
    handles = in_actor(partial(Handles, limits), max_restarts=-1, max_task_retries=3)
    deployment: Any = serve.deployment(
        serve.ingress()(Replica),
        num_replicas=plan.processes,
        # Serve's own are five requests a replica, and a queue without end.
        max_ongoing_requests=limits.requests,
        max_queued_requests=_QUEUED,
        graceful_shutdown_timeout_s=DRAIN_SECONDS,
        ray_actor_options={"num_cpus": plan.cpus, "num_gpus": plan.gpus},
        logging_config=quiet,
    )
    try:
        serve.run(deployment.bind(load, token, handles, is_local), name=_NAME)
        yield
    finally:
        serve.delete(_NAME)
        if not was_running and not serve.status().applications:
            serve.shutdown()  # Or else its port would stay open, and bind the next run.


def _check_running_serve(address: tuple[str, int]) -> bool:
    """Whether the cluster runs Serve already. If so, it ignores the address that we give it."""
    if (client := _get_global_client(raise_if_no_controller_running=False)) is None:
        return False
    host, port = client.http_config.host, client.http_config.port
    if (host, port) != address:
        raise InputError(f"this cluster already runs Serve: pass its --host {host} --port {port}")
    for name, application in client.get_serve_details()["applications"].items():
        if application["route_prefix"] == "/" and name != _NAME:
            raise InputError(f"the cluster's application {name} already has the path /")
    return True


def _keep_to_loopback() -> None:
    """Each replica would open a gRPC port on every address, and Serve has no setting for it."""
    own = vars(replica)["add_port_to_grpc_server"]
    vars(replica)["add_port_to_grpc_server"] = lambda server, _: own(server, "127.0.0.1:0")
