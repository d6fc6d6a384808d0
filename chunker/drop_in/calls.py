"""The ways in which the old pipeline was called, and the models that it was given."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from chunker.cache import cached_folder
from chunker.errors import InputError, ModelError
from chunker.storage import digest


def pairs(inputs: tuple[Any, ...], named: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each question with its context."""
    if len(inputs) == 2 and all(isinstance(given, str) for given in inputs):
        named, inputs = {"question": inputs[0], "context": inputs[1]}, ()
    items = inputs[0] if len(inputs) == 1 else inputs or named.get("X", named.get("data", named))
    if isinstance(items, str) or not isinstance(items, Iterable):
        items = [items]
    for item in [items] if isinstance(items, Mapping) else items:
        if not isinstance(item, Mapping) or not {"question", "context"} <= item.keys():
            raise InputError("give question= and context=, or dictionaries with those keys")
        questions, contexts = item["question"], item["context"]
        questions = questions if isinstance(questions, list) else [questions]
        contexts = contexts if isinstance(contexts, list) else [contexts] * len(questions)
        if len(questions) != len(contexts):
            raise InputError("the lists of questions and contexts differ in length")
        if not all(isinstance(text, str) for text in (*questions, *contexts)):
            raise InputError("each question and each context must be a string")
        yield from zip(questions, contexts, strict=True)


def model_name(model: Any, tokenizer: Any) -> str | None:
    """What `Reader.load` takes. Objects, which may differ from any file, are saved to the cache."""
    if model is None or isinstance(model, str | os.PathLike):
        name = None if model is None else os.fspath(model)
        if tokenizer is None or str(getattr(tokenizer, "name_or_path", tokenizer)) == name:
            return name
        if name is None:
            raise InputError("a tokenizer needs its model")
    import transformers

    if isinstance(model, str | os.PathLike):
        model = transformers.AutoModelForQuestionAnswering.from_pretrained(model)
    if not hasattr(tokenizer, "save_pretrained"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer or model.name_or_path)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ModelError(f"{type(tokenizer).__name__} is written in Python, and gives no offsets")
    weights = hashlib.sha256(tokenizer.backend_tokenizer.to_str().encode())
    for tensor in model.state_dict().values():
        weights.update(tensor.float().cpu().numpy().tobytes())

    def save(folder: Path) -> None:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    key = digest(weights.digest(), model.config.to_json_string())
    return str(cached_folder(f"given/{key}", save))
