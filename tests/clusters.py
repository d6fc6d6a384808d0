"""A Ray cluster of two nodes on loopback. One has two logical GPUs, on which CUDA does not work."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager

TWO_NODES = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
cluster.add_node(num_cpus=3, num_gpus=2)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""

TAKING_GPUS_FOR_CUDA = [
    sys.executable,
    "-c",
    "from chunker.cluster import resources; resources._has_cuda = lambda: True;"
    "from chunker_cli.main import run; run()",
]
"""The command, planning as if they worked. Its processes reserve them, and then use the CPU."""


@contextmanager
def two_nodes(home):
    """Its address, its nodes' own cache, and the settings that keep a driver on loopback too."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    loopback |= {"RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1", "GLOO_SOCKET_IFNAME": "lo"}
    loopback |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    environment = os.environ | loopback | {"HOME": str(home), "CHUNKER_CACHE": str(home / "cache")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", TWO_NODES], env=environment, **pipes) as nodes:
        yield nodes.stdout.readline().strip(), home / "cache", loopback


def on_cluster(cluster, code):
    """What a driver of someone else's prints."""
    address, _, loopback = cluster
    program = f"import ray; ray.init({address!r}, log_to_driver=False)\n{code}"
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | loopback, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
