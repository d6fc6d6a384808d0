"""Decide which devices a job's Ray processes get, and refuse a job that could only wait."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from chunker.encoder.hardware import Hardware, parse_device
from chunker.errors import InputError

Role = Literal["rollout worker", "training worker", "replica"]

_PATIENCE_SECONDS = 10
"""Ray takes a moment to count what a job that has just ended gave back."""

_GPU_UNITS = 10_000
"""Ray counts shares of a GPU in these."""


@dataclass(frozen=True)
class Node:
    free_cpus: int
    free_gpus: int = 0
    gpus: int = 0
    """Both count only GPUs on which CUDA works."""


@dataclass(frozen=True)
class Plan:
    processes: int
    cpus: int = 1
    gpus: float = 0
    """With `cpus`, what each process reserves."""
    gpu_heads: int = 0
    """Beside rollout workers: shared answer heads with a GPU each. With none, one has a CPU."""

    @property
    def device(self) -> str | None:
        """For `Hardware.choose` in a process that has the encoder. Ray shows it its own GPU."""
        return None if self.gpus or self.gpu_heads else "cpu"


def plan(role: Role, count: int, device: str | None, nodes: Sequence[Node]) -> Plan:
    """GPUs are used if there are any, unless `device` is `cpu`."""
    kind = device and parse_device(device)[0]
    gpus = 0 if kind == "cpu" else sum(node.gpus for node in nodes)
    free_gpus, free_cpus = sum(n.free_gpus for n in nodes), sum(n.free_cpus for n in nodes)
    if kind == "cuda" and not gpus:
        raise InputError("Ray has no GPU on which CUDA works")

    def short(need: str) -> InputError:
        free = f"{free_cpus} CPUs" + f" and {free_gpus} of its {gpus} GPUs" * bool(gpus)
        ways = "ask for fewer" + ", pass --device cpu," * bool(gpus) + " or wait for other jobs"
        return InputError(f"{role}s: {count} would need {need}, and Ray has {free} free: {ways}")

    if role == "rollout worker":
        if gpus and not free_gpus:
            raise short("a GPU for their answer head")
        if free_cpus < (needed := count + (not gpus)):
            raise short(f"{needed} CPUs")
        return Plan(count, gpu_heads=free_gpus if gpus else 0)

    hosts = [node for node in nodes if node.free_cpus and (node.free_gpus or not gpus)]
    if sum(node.free_cpus for node in hosts) < count:
        raise short(f"{count} CPUs" + " beside free GPUs" * bool(gpus))
    cpus = 1 if role == "replica" else max(min(node.free_cpus for node in hosts) // count, 1)
    if not gpus:
        return Plan(count, cpus)
    # A share cannot span two GPUs, so each GPU is cut into equal whole places.
    for places in range(1, count + 1 if role == "replica" else 2):
        if sum(min(node.free_cpus, node.free_gpus * places) for node in hosts) >= count:
            return Plan(count, cpus, _GPU_UNITS // places / _GPU_UNITS)
    raise short("a GPU each")


def plan_on_ray(role: Role, count: int, device: str | None) -> Plan:
    """The plan for what is free now, in the Ray of this `ray_session`."""
    import ray
    from ray._private.state import available_resources_per_node

    totals = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
    deadline, cuda_works = time.monotonic() + _PATIENCE_SECONDS, dict[str, bool]()
    while True:
        available, nodes = available_resources_per_node(), []
        for name, total in totals.items():
            cpus, gpus = (int(available.get(name, {}).get(kind, 0)) for kind in ("CPU", "GPU"))
            if gpus and device != "cpu" and name not in cuda_works:
                cuda_works[name] = _on_a_gpu_of(name)
            has_gpus = cuda_works.get(name, True)  # Busy ones cannot be tried.
            nodes.append(Node(cpus, gpus, int(total.get("GPU", 0))) if has_gpus else Node(cpus))
        try:
            return plan(role, count, device, nodes)
        except InputError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def _on_a_gpu_of(node: str) -> bool:
    """Whether CUDA works there. Ray also counts other makers' GPUs, and cards that are too old."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    there = NodeAffinitySchedulingStrategy(node, soft=False)
    task = ray.remote(_has_cuda).options(num_cpus=0, num_gpus=1, scheduling_strategy=there)
    return bool(ray.get(task.remote()))


def _has_cuda() -> bool:
    return Hardware.choose().device == "cuda"
