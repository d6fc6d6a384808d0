"""Answer a job's questions with the peers, and print one JSON line for each answer.

It runs in an environment of its own, since the pipeline needs Transformers 4.57, and it imports
nothing of Chunker. Each peer imports and loads only what a script of its own would.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import torch
import transformers
from haystack import Document
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.readers import ExtractiveReader
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.document_stores.in_memory import InMemoryDocumentStore
from transformers.modeling_outputs import QuestionAnsweringModelOutput

Forward = Callable[..., QuestionAnsweringModelOutput]


_HOPELESS = -6.0
"""A window's best span logit, less that of "no answer"."""


def shared_forward(graphs: list[Path], threads: int) -> Forward:
    """The checkpoint's forward pass, remembered by window. For scoring, never for timing.

    The two full readers cut a document into the same windows, so this halves the wait for their F1.
    It is halved again by trying the `graphs` (int8, then fp32) only while a window has any hope.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    sessions = [onnxruntime.InferenceSession(graph, options) for graph in graphs]

    @lru_cache(maxsize=1024)
    def read(ids: tuple[int, ...]) -> torch.Tensor:
        for session in sessions:
            # RoBERTa has one token type, and a plain span head has no use for the text's mask.
            inputs = {given.name: [[0] * len(ids)] for given in session.get_inputs()}
            logits = torch.from_numpy(session.run(None, inputs | {"input_ids": [ids]})[0][0])
            if (logits[1:].amax(dim=0) - logits[0]).sum() < _HOPELESS:
                break
        return logits

    def forward(
        input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any
    ) -> QuestionAnsweringModelOutput:
        logits = torch.full((*input_ids.shape, 2), -1e4)
        for row, ids, real in zip(logits, input_ids, attention_mask.bool(), strict=True):
            row[real] = read(tuple(ids[real].tolist()))
        return QuestionAnsweringModelOutput(start_logits=logits[..., 0], end_logits=logits[..., 1])

    return forward


class Peers:
    def __init__(self, model: str, dtype: torch.dtype, forward: Forward | None) -> None:
        self._model, self._dtype, self._forward = model, dtype, forward

    def answer(self, peer: str, question: str, text: str) -> str:
        if peer in ("pipeline", "plain-pipeline"):
            options = {"max_answer_len": 64} if peer == "pipeline" else {}
            return str(self._pipeline(question=question, context=text, **options)["answer"])
        documents = (
            _retriever(text).run(question)["documents"]
            if peer == "bm25"
            else [Document(content=text)]
        )
        answers = self._reader.run(query=question, documents=documents)["answers"]
        return next((answer.data for answer in answers if answer.data), "")

    @cached_property
    def _pipeline(self) -> Any:
        make: Any = transformers.pipeline  # Types are checked against Transformers 5.
        return self._shared(make("question-answering", model=self._model, dtype=self._dtype))

    @cached_property
    def _reader(self) -> Any:
        reader = ExtractiveReader(self._model, model_kwargs={"dtype": self._dtype})
        reader.warm_up()
        return self._shared(reader)

    def _shared(self, peer: Any) -> Any:
        if self._forward:
            peer.model.forward = self._forward
        return peer


@lru_cache(maxsize=1)
def _retriever(text: str) -> InMemoryBM25Retriever:
    splitter = DocumentSplitter(split_by="word", split_length=200)
    store = InMemoryDocumentStore()
    store.write_documents(splitter.run([Document(content=text)])["documents"])
    return InMemoryBM25Retriever(store, top_k=5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path)
    parser.add_argument("--peers", nargs="+", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--graphs", type=Path, nargs="+", help="share forward passes through these")
    parser.add_argument("--cold", action="store_true", help="do not warm up")
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    forward = shared_forward(args.graphs, args.threads) if args.graphs else None
    peers = Peers(args.model, getattr(torch, args.dtype), forward)
    for name in [] if args.cold else args.peers:
        peers.answer(name, "Who warms up?", "Ida warms up before the clock starts.")

    job = json.loads(args.job.read_text())
    for item in job["questions"]:
        for name in args.peers:
            began = time.perf_counter()
            answer = peers.answer(name, item["question"], job["documents"][item["document"]])
            seconds = time.perf_counter() - began
            row = {"peer": name, "key": item["key"], "answer": answer, "seconds": seconds}
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
