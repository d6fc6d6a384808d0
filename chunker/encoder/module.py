"""The encoder with its span head: the one definition that both runtimes run."""

import inspect

import torch
import transformers
from torch import Tensor, nn

from chunker.arrays import Floats
from chunker.encoder.checkpoint import Checkpoint
from chunker.errors import ModelError, first_line
from chunker.torch_runtime import quiet


class SpanEncoder(nn.Module):
    def __init__(self, checkpoint: Checkpoint, attention: str | None = None) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        try:
            with quiet():
                self.model, report = transformers.AutoModelForQuestionAnswering.from_pretrained(
                    checkpoint.folder,
                    attn_implementation=attention,
                    dtype=torch.float32,
                    output_loading_info=True,
                    trust_remote_code=False,
                )
        except Exception as error:  # Each file format brings its own exception types.
            raise ModelError(f"cannot open {checkpoint.name}: {first_line(error)}") from error
        if report["missing_keys"]:
            raise ModelError(
                f"{checkpoint.name} has no trained answer head: "
                "choose a checkpoint for extractive question answering"
            )
        takes_types = "token_type_ids" in inspect.signature(self.model.forward).parameters
        self._uses_types = takes_types and getattr(self.model.config, "type_vocab_size", 2) > 1

    def forward(
        self, input_ids: Tensor, token_type_ids: Tensor, attention_mask: Tensor | None = None
    ) -> tuple[Tensor]:
        types = {"token_type_ids": token_type_ids} if self._uses_types else {}
        output = self.model(input_ids=input_ids, attention_mask=attention_mask, **types)
        return (torch.stack([output.start_logits, output.end_logits], dim=-1),)  # (batch, token, 2)

    def embedding_table(self) -> Floats:
        table: Floats = self.model.get_input_embeddings().weight.detach().numpy()
        return table
