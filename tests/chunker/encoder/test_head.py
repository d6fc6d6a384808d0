import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
import transformers

from chunker import InputError, ModelError
from chunker.encoder import prepare
from chunker.encoder.checkpoint import find_checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.encoder.module import SpanEncoder
from chunker.encoder.probes import probe_inputs
from chunker.encoder.read_cache import CachedEncoder
from chunker.encoder.torch_encoder import TorchEncoder
from chunker.keywords.question import Question
from chunker.text.index import Index, Piece
from tests import toys


def load(folder, precision=None):
    return AnswerHead.load(find_checkpoint(str(folder)), Hardware.choose("cpu", precision))


def logits(encoder, inputs):
    return [output.spans for output in encoder.read(inputs)]


def probes(head):
    return probe_inputs(head.inputs, related=True)


def in_pytorch(name, device="cpu", precision="fp32"):
    return TorchEncoder(SpanEncoder(find_checkpoint(str(name))), device, precision)


def test_inputs_are_laid_out_as_transformers_does(tiny_head, tiny_checkpoint):
    tokenizer, texts = tiny_head.tokenizer, ("where is it", "the hay")
    given = tokenizer.pair(*(tokenizer.encode(text)[0] for text in texts))
    expected = transformers.AutoTokenizer.from_pretrained(tiny_checkpoint)(*texts)
    assert given.ids.tolist() == expected["input_ids"]
    assert given.type_ids.tolist() == expected["token_type_ids"]
    assert given.ids[given.text].tolist() == tokenizer.encode("the hay")[0].tolist()


def test_the_fp32_export_agrees_with_padded_batches_in_pytorch(tiny_checkpoint):
    head = load(tiny_checkpoint, "fp32")
    exported, batched = (
        logits(e, probes(head)) for e in (head.encoder, in_pytorch(tiny_checkpoint))
    )
    np.testing.assert_allclose(np.concatenate(exported), np.concatenate(batched), atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_in_half_precision_agrees_with_the_cpu(tiny_head, tiny_checkpoint):
    encoders = in_pytorch(tiny_checkpoint, "cuda", "fp16"), in_pytorch(tiny_checkpoint)
    half, full = (np.concatenate(logits(encoder, probes(tiny_head))) for encoder in encoders)
    np.testing.assert_allclose(half, full, atol=0.03)


def test_int8_stays_close_to_fp32_on_the_real_checkpoint(reader):
    head = reader.loop.head
    exact = logits(in_pytorch(reader.loop.navigator.settings.encoder), probes(head))
    errors = np.concatenate(logits(head.encoder, probes(head))) - np.concatenate(exact)
    assert np.abs(errors).mean() < 0.2


def test_int8_weights_cannot_saturate_sixteen_bit_sums(reader):
    graph = onnx.load(reader.loop.head.folder / "encoder.onnx").graph
    weights = [
        onnx.numpy_helper.to_array(tensor).astype(int)
        for tensor in graph.initializer
        if tensor.data_type == onnx.TensorProto.INT8 and len(tensor.dims) == 2
    ]
    assert len(weights) >= 6 * 6
    assert 2 * 255 * max(np.abs(matrix).max() for matrix in weights) < 2**15


def test_a_model_that_cannot_be_exported_runs_in_pytorch(tmp_path, monkeypatch, caplog):
    def refuse(*_, **__):
        raise torch.onnx.OnnxExporterError("an operator has no ONNX form")

    monkeypatch.setattr(prepare.torch.onnx, "export", refuse)
    folder = toys.save_tiny_bert(tmp_path)
    head = load(folder)
    assert "runs in PyTorch" in caplog.text
    ours, expected = (logits(e, probes(head)) for e in (head.encoder, in_pytorch(folder)))
    np.testing.assert_allclose(np.concatenate(ours), np.concatenate(expected), atol=1e-5)


def test_two_processes_may_prepare_one_model_at_once(tmp_path):
    program = (
        "import logging, sys; from chunker.encoder import checkpoint, hardware, head;"
        "logging.basicConfig(level='INFO');"
        "found = checkpoint.find_checkpoint(sys.argv[1]);"
        "print(head.AnswerHead.load(found, hardware.Hardware.choose('cpu')).scale)"
    )
    command = [sys.executable, "-c", program, toys.save_tiny_bert(tmp_path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, **pipes) for _ in range(2)]
    (first, first_log), (second, second_log) = (process.communicate() for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert first == second != ""
    assert (first_log + second_log).count("Preparing") == 1


def test_a_checkpoint_without_an_answer_head_is_refused(tmp_path):
    with pytest.raises(ModelError, match="no trained answer head"):
        load(toys.save_tiny_bert(tmp_path, transformers.BertModel))


def test_damaged_and_incomplete_checkpoints_are_refused(tiny_checkpoint, tmp_path):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "copy")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="cannot open"):
        load(folder)
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="has no weights"):
        load(folder)


def test_input_past_the_models_length_is_refused(tiny_head):
    index = Index(("hay " * 500,), tiny_head.tokenizer)
    question = Question.parse("hay " * 100, index, tiny_head.tokenizer)
    with pytest.raises(InputError, match="limit of 507"):
        tiny_head.inputs.of_window(question, index, (Piece(0, 0, 408),))


@pytest.mark.parametrize(
    "choice", [{"device": "tpu"}, {"device": "cuda:99"}, {"device": "cpu", "precision": "fp16"}]
)
def test_impossible_hardware_is_refused(choice):
    with pytest.raises(InputError):
        Hardware.choose(**choice)


def test_the_read_cache_reads_each_input_once_across_runs(tiny_head, tmp_path):
    inputs, encoder = (
        probes(tiny_head),
        toys.NeedleEncoder(*tiny_head.tokenizer.encode("the is")[0]),
    )
    logits(CachedEncoder(encoder, tmp_path / "reads"), inputs[:5] + inputs[:5])
    cached = logits(CachedEncoder(encoder, tmp_path / "reads"), inputs)
    assert encoder.batches == [5, len(inputs) - 5]
    np.testing.assert_array_equal(np.concatenate(cached), np.concatenate(logits(encoder, inputs)))


def test_cached_reads_are_kept_apart_by_precision(tiny_head, tiny_checkpoint):
    heads = [tiny_head, load(tiny_checkpoint, "fp32")]
    for head in heads:
        cached, fresh = (logits(h.encoder, probes(head))[0] for h in (head.with_read_cache(), head))
        np.testing.assert_array_equal(cached, fresh)
