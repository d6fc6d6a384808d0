import pytest

from tests.clusters import TAKING_GPUS_FOR_CUDA, on_cluster
from tests.scripts.running import assert_refused, chunker, free_port, serving

WON = {"question": "Who won?", "text": "Ida won."}
FREE_GPUS = "print(ray.available_resources().get('GPU', 0))"
START_SERVE = """
from ray import serve

serve.start("HeadOnly", {{"host": "127.0.0.1", "port": {port}}})
"""


@pytest.fixture
def options(cluster, tiny_checkpoint):
    return ["--ray-address", cluster[0], "--model", str(tiny_checkpoint)]


def test_three_replicas_share_two_gpus(cluster, options):
    three = serving(*options, "--replicas", "3", program=TAKING_GPUS_FOR_CUDA, **cluster[2])
    with three as (process, client):
        handle = client.post("/ask", json=WON).json()["document"]
        assert {client.get(f"/documents/{handle}").json()["text"] for _ in range(9)} == {"Ida won."}
        assert on_cluster(cluster, FREE_GPUS) == "0.5"
        process.terminate()
        assert process.wait(120) == 0


def test_a_cluster_that_runs_serve_decides_the_address_and_cpu_means_no_gpu(cluster, options):
    on_cluster(cluster, START_SERVE.format(port=(port := free_port())))
    assert_refused(chunker("serve", *options, **cluster[2]), f"--host 127.0.0.1 --port {port}")
    on_cpu = [*options, "--device", "cpu"]
    with serving(*on_cpu, port=port, program=TAKING_GPUS_FOR_CUDA, **cluster[2]) as (_, client):
        assert client.post("/ask", json=WON).status_code == 200
        assert on_cluster(cluster, FREE_GPUS) == "2.0"
