"""The same app on Ray Serve. Import this only inside a `ray_session`."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import ray
from ray import serve
from ray.serve._private import replica

from chunker.cluster.parcel import Parcel
from chunker.cluster.proxy import in_actor
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.navigator.navigator import FILES, Navigator
from chunker.reader import Reader, find_model
from chunker.service.app import create_app
from chunker.service.handles import Handles
from chunker.service.limits import DEFAULT_LIMITS

_QUEUED = 64
_SHUTDOWN_SECONDS = 300


class Replica:
    def __init__(
        self, load: Callable[[], Reader], token: str | None, handles: Handles, is_local: bool
    ) -> None:
        if is_local:
            _keep_to_loopback()
        self._app = create_app(load(), token, DEFAULT_LIMITS, handles)

    def __serve_build_asgi_app__(self) -> Any:
        return self._app


def start_replicas(
    model: str | None,
    hardware: Callable[[], Hardware],
    count: int,
    address: tuple[str, int],
    token: str | None,
    is_local: bool,
) -> None:
    """The model's files go through Ray, so nodes need no shared file system."""
    checkpoint, folder = find_model(model)
    name, encoder = checkpoint.name, Parcel(checkpoint.files)
    navigator, limits = Parcel(folder / file for file in FILES), DEFAULT_LIMITS

    def load() -> Reader:
        head = AnswerHead.load(Checkpoint(name, encoder.open()), hardware())
        return Reader(head, Navigator.load(navigator.open()))

    quiet = {"enable_access_log": False, "log_level": logging.ERROR}  # A path holds its handle.
    serve.start("HeadOnly", {"host": address[0], "port": address[1]}, logging_config=quiet)
    # One for all replicas, so that a follow-up may reach any of them.
    handles = in_actor(partial(Handles, limits), max_restarts=-1, max_task_retries=3)
    deployment: Any = serve.deployment(
        serve.ingress()(Replica),
        num_replicas=count,
        # Serve's own are five requests a replica, and a queue without end.
        max_ongoing_requests=limits.requests,
        max_queued_requests=_QUEUED,
        graceful_shutdown_timeout_s=_SHUTDOWN_SECONDS,
        ray_actor_options={"num_gpus": min(int(ray.cluster_resources().get("GPU", 0)) / count, 1)},
        logging_config=quiet,
    )
    serve.run(deployment.bind(load, token, handles, is_local), name="chunker")


def stop_replicas() -> None:
    """Requests under way are finished. A cluster's other applications stay."""
    serve.delete("chunker")


def _keep_to_loopback() -> None:
    """Each replica would open a gRPC port on every address, and Serve has no setting for it."""
    own = vars(replica)["add_port_to_grpc_server"]
    vars(replica)["add_port_to_grpc_server"] = lambda server, _: own(server, "127.0.0.1:0")
