import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from chunker import InputError, ModelError
from chunker.encoder import hardware
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.module import SpanEncoder
from chunker.encoder.probes import probe_inputs
from chunker.encoder.torch_encoder import TorchEncoder
from tests.toys import save_tiny_bert

CORES_OF_THREADS = """
import os
from chunker import Reader
from chunker.runtime import usable_cores

(reader := Reader.load(device="cpu")).ask("Who won?", "Ida won.")
threads = map(int, os.listdir("/proc/self/task"))
print(usable_cores(), *set().union(*map(os.sched_getaffinity, threads)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs taskset")
@pytest.mark.usefixtures("reader")
def test_no_thread_leaves_the_cores_that_were_given():
    core = str(min(os.sched_getaffinity(0)))
    command = ["taskset", "-c", core, sys.executable, "-c", CORES_OF_THREADS]
    assert subprocess.check_output(command, text=True).split() == ["1", core]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs CUDA to fail")
def test_a_gpu_that_is_counted_but_does_not_work_gives_way_to_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(hardware, "_cuda_devices", lambda: 1)
    hardware._default_device.cache_clear()
    assert Hardware.choose() == Hardware("cpu", "int8")
    assert "The GPU cannot be used" in caplog.text
    with pytest.raises(InputError, match="cannot use cuda: "):
        Hardware.choose("cuda")


def scaled(folder, factor):
    """A checkpoint whose feed-forward layer has outsize activations."""
    module = SpanEncoder(find_checkpoint(str(save_tiny_bert(folder))))
    layer = module.model.bert.encoder.layer[0]
    for dense in (layer.intermediate.dense, layer.output.dense):
        dense.weight.data *= factor
    module.model.save_pretrained(folder)
    return find_checkpoint(str(folder))


def test_a_read_that_overflows_half_precision_is_made_again_in_full(tiny_head, tmp_path):
    checkpoint, inputs = scaled(tmp_path, 1000), probe_inputs(tiny_head.inputs, related=True)[:2]
    half, full = (TorchEncoder(SpanEncoder(checkpoint), "cpu", p) for p in ("fp16", "fp32"))
    for ours, expected in zip(half.read(inputs), full.read(inputs), strict=True):
        np.testing.assert_allclose(ours.spans, expected.spans, atol=1e-5, equal_nan=False)


def test_scores_that_are_not_numbers_are_an_error(tiny_head, tmp_path):
    encoder = TorchEncoder(SpanEncoder(scaled(tmp_path, np.nan)), "cpu", "fp32")
    with pytest.raises(ModelError, match="not numbers"):
        replace(tiny_head, encoder=encoder).read(probe_inputs(tiny_head.inputs, related=True))
