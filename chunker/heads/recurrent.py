"""LSTMs and GRUs over the masked stretch of a sequence, which export at any length."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

_ONNX_GATES = {"LSTM": (0, 3, 1, 2), "GRU": (1, 0, 2)}
"""PyTorch's gates, in the order in which ONNX wants them."""


class Recurrent(nn.Module):
    def __init__(
        self, kind: type[nn.LSTM | nn.GRU], inputs: int, size: int, both_ways: bool
    ) -> None:
        super().__init__()
        self.cells = kind(inputs, size, batch_first=True, bidirectional=both_ways)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """`mask` marks one unbroken stretch in each row. The states outside it are zero."""
        places = torch.arange(tokens.shape[1], device=tokens.device)
        firsts, lengths = mask.int().argmax(dim=1, keepdim=True), mask.sum(dim=1).clamp(min=1)
        stretch = _take(tokens, places + firsts)
        run = self._as_one_operator if torch.onnx.is_in_onnx_export() else self._packed
        return _take(run(stretch, lengths), places - firsts) * mask[..., None]

    def _packed(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        tokens = tokens.to(self.cells.get_parameter("weight_ih_l0").dtype)
        with torch.autocast(tokens.device.type, enabled=False):
            states, _ = self.cells(pack_padded_sequence(tokens, lengths.cpu(), True, False))
        return pad_packed_sequence(states, True, total_length=tokens.shape[1])[0]

    def _as_one_operator(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """PyTorch's exporter would fix the sequence's length at that of its example."""
        cells, gates = self.cells, _ONNX_GATES[self.cells.mode]
        ways = ["l0", "l0_reverse"][: 1 + cells.bidirectional]

        def stacked(name: str) -> Tensor:
            parts = (cells.get_parameter(f"{name}_{way}").chunk(len(gates)) for way in ways)
            return torch.stack([torch.cat([part[gate] for gate in gates]) for part in parts])

        biases = torch.cat([stacked("bias_ih"), stacked("bias_hh")], dim=1)
        states = torch.onnx.ops.symbolic(
            cells.mode,
            [
                tokens.transpose(0, 1),
                stacked("weight_ih"),
                stacked("weight_hh"),
                biases,
                lengths.int(),
            ],
            {
                "hidden_size": cells.hidden_size,
                "direction": "bidirectional" if cells.bidirectional else "forward",
                **({"linear_before_reset": 1} if cells.mode == "GRU" else {}),
            },
            dtype=tokens.dtype,
            shape=[tokens.shape[1], len(ways), tokens.shape[0], cells.hidden_size],
        )
        return states.permute(2, 0, 1, 3).flatten(2)


def _take(tokens: Tensor, places: Tensor) -> Tensor:
    places = places.clamp(min=0).clamp(max=tokens.shape[1] - 1)
    return tokens.gather(1, places[..., None].expand_as(tokens))
