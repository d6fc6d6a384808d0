"""Joint training, data-parallel with Ray Train."""

import tempfile
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

import ray
import ray.train.torch
import torch
from ray.train import FailureConfig, RunConfig, ScalingConfig, WorkerGroupError
from ray.train.backend import Backend
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from chunker.cluster.parcel import Parcel
from chunker.cluster.proxy import in_actor
from chunker.cluster.resources import Plan
from chunker.errors import InputError
from chunker.navigator.navigator import FILES
from chunker.runtime import usable_cores
from chunker_agents.desk import Desk
from chunker_agents.joint_recipe import Job, train_jointly

_RESTARTS = 2


def on_this_node(desk: Desk) -> Desk:
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return in_actor(lambda: desk, scheduling_strategy=here)


class _WorkersMeetByFile(Backend):
    share_cuda_visible_devices = True


@dataclass
class _OneMachine(TorchConfig):
    """PyTorch's usual meeting point listens on every address, so the workers use a file instead."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _WorkersMeetByFile


def train_in_parallel(job: Job, desk: Desk, plan: Plan, is_local: bool) -> None:
    """A worker that fails makes all of them start again, from the last checkpoint."""
    encoder, navigator = (
        Parcel(job.checkpoint.files),
        Parcel(job.navigator / name for name in FILES),
    )

    with tempfile.TemporaryDirectory(prefix="chunker-") as scratch:

        def work() -> None:
            torch.set_num_threads(min(plan.cpus, usable_cores()))
            device = ray.train.torch.get_device() if plan.gpus else torch.device("cpu")
            if is_local:
                _meet(Path(scratch), device)
            checkpoint = replace(job.checkpoint, folder=encoder.open())
            own = replace(job, checkpoint=checkpoint, navigator=navigator.open())
            train_jointly(own, desk, device)

        trainer = TorchTrainer(
            work,
            torch_config=_OneMachine() if is_local else TorchConfig(),
            scaling_config=ScalingConfig(
                num_workers=plan.processes,
                use_gpu=bool(plan.gpus),
                resources_per_worker={"CPU": plan.cpus},
            ),
            # Ray Train resumes any run of the same name. Our own checkpoints decide that.
            run_config=RunConfig(
                uuid.uuid4().hex, scratch, failure_config=FailureConfig(max_failures=_RESTARTS)
            ),
        )
        try:
            trainer.fit()
        except SystemExit as error:  # Ray Train answers Ctrl-C by exiting as if all went well.
            raise KeyboardInterrupt from error
        except WorkerGroupError as error:
            for cause in error.worker_failures.values():
                if isinstance(cause, InputError | OSError):
                    raise cause from error
            raise


def _meet(scratch: Path, device: torch.device) -> None:
    context = ray.train.get_context()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    torch.distributed.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        (scratch / broadcast_from_rank_zero(uuid.uuid4().hex)).as_uri(),
        rank=context.get_world_rank(),
        world_size=context.get_world_size(),
    )
