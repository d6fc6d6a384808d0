"""Training state as bytes: safetensors, with all that is not a tensor as JSON. Never pickle."""

import json
from collections.abc import Mapping
from typing import Any

import torch
from safetensors.torch import load, save

State = dict[str, Any]
"""Dictionaries and lists of tensors and plain values, as `state_dict` methods return them."""

_OUTLINE = "outline"


def to_bytes(state: State) -> bytes:
    tensors: dict[str, torch.Tensor] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            tensors[name := str(len(tensors))] = value.detach().to("cpu", copy=True).contiguous()
            return {"tensor": name}
        if isinstance(value, Mapping):  # As pairs, since an optimiser's keys are integers.
            return {"pairs": [[key, outline(item)] for key, item in value.items()]}
        return [outline(item) for item in value] if isinstance(value, list | tuple) else value

    text = bytearray(json.dumps(outline(state)).encode())
    return save({**tensors, _OUTLINE: torch.frombuffer(text, dtype=torch.uint8)})


def from_bytes(stored: bytes) -> State:
    tensors = load(stored)

    def fill(value: Any) -> Any:
        match value:
            case {"tensor": name}:
                return tensors[name]
            case {"pairs": pairs}:
                return {key: fill(item) for key, item in pairs}
            case list():
                return [fill(item) for item in value]
        return value

    state: State = fill(json.loads(tensors[_OUTLINE].numpy().tobytes()))
    return state
