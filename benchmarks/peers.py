"""Answer a job's questions with the peers, and print one JSON line for each answer.

It runs in an environment of its own, since the pipeline needs Transformers 4.57, and it imports
nothing of Chunker.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
import torch
import transformers
from haystack import Document
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.readers import ExtractiveReader
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.document_stores.in_memory import InMemoryDocumentStore
from transformers.modeling_outputs import QuestionAnsweringModelOutput

Peer = Callable[[str, str], str]
Forward = Callable[..., QuestionAnsweringModelOutput]


def shared_forward(graph: Path, threads: int) -> Forward:
    """The checkpoint's fp32 forward pass, remembered by window. For scoring, never for timing.

    The two full readers cut a document into the same windows, so this halves the wait for their F1.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        graph, options, disabled_optimizers=["SkipLayerNormFusion"]
    )

    @lru_cache(maxsize=1024)
    def read(ids: tuple[int, ...]) -> torch.Tensor:
        # RoBERTa has one token type, and a plain span head has no use for the text's mask.
        inputs = {given.name: [[0] * len(ids)] for given in session.get_inputs()}
        return torch.from_numpy(session.run(None, inputs | {"input_ids": [ids]})[0][0])

    def forward(
        input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any
    ) -> QuestionAnsweringModelOutput:
        logits = torch.full((*input_ids.shape, 2), -1e4)
        for row, ids, real in zip(logits, input_ids, attention_mask.bool(), strict=True):
            row[real] = read(tuple(ids[real].tolist()))
        return QuestionAnsweringModelOutput(start_logits=logits[..., 0], end_logits=logits[..., 1])

    return forward


def load_peers(model: str, dtype: torch.dtype, forward: Forward | None) -> dict[str, Peer]:
    make_pipeline: Any = transformers.pipeline  # Types are checked against Transformers 5.
    pipeline = make_pipeline("question-answering", model=model, dtype=dtype)
    reader = ExtractiveReader(model, model_kwargs={"dtype": dtype})
    reader.warm_up()
    if forward:
        pipeline.model.forward = reader.model.forward = forward

    def read(question: str, documents: list[Document]) -> str:
        answers = reader.run(query=question, documents=documents)["answers"]
        return next((answer.data for answer in answers if answer.data), "")

    @lru_cache(maxsize=1)
    def retriever(text: str) -> InMemoryBM25Retriever:
        splitter = DocumentSplitter(split_by="word", split_length=200)
        store = InMemoryDocumentStore()
        store.write_documents(splitter.run([Document(content=text)])["documents"])
        return InMemoryBM25Retriever(store, top_k=5)

    def whole_pipeline(question: str, text: str) -> str:
        return str(pipeline(question=question, context=text, max_answer_len=64)["answer"])

    return {
        "pipeline": whole_pipeline,
        "plain-pipeline": lambda question, text: pipeline(question=question, context=text)[
            "answer"
        ],
        "haystack": lambda question, text: read(question, [Document(content=text)]),
        "bm25": lambda question, text: read(question, retriever(text).run(question)["documents"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path)
    parser.add_argument("--peers", nargs="+", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--graph", type=Path, help="share forward passes through this ONNX file")
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    forward = shared_forward(args.graph, args.threads) if args.graph else None
    peers = load_peers(args.model, getattr(torch, args.dtype), forward)
    for name in args.peers:
        peers[name]("Who warms up?", "Ida warms up before the clock starts.")

    job = json.loads(args.job.read_text())
    for item in job["questions"]:
        for name in args.peers:
            began = time.perf_counter()
            answer = peers[name](item["question"], job["documents"][item["document"]])
            seconds = time.perf_counter() - began
            row = {"peer": name, "key": item["key"], "answer": answer, "seconds": seconds}
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
