"""The encoder with its heads: the one definition that both runtimes run."""

import copy
import inspect
import shutil
from dataclasses import asdict
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from chunker.arrays import Floats
from chunker.encoder.checkpoint import HEADS, SKETCHY, Checkpoint
from chunker.encoder.inputs import Annotator, annotators
from chunker.encoder.labels import Extras
from chunker.errors import ModelError, first_line
from chunker.heads.extra import ExtraHeads
from chunker.heads.pointer import PointerReader
from chunker.torch_runtime import quiet


class SpanEncoder(nn.Module):
    def __init__(
        self, checkpoint: Checkpoint, attention: str | None = None, to_train: bool = False
    ) -> None:
        """Only a checkpoint that is `to_train` may lack a span head."""
        super().__init__()
        self.checkpoint = checkpoint
        self.heads: ExtraHeads | None = None
        self.sketchy: nn.Module | None = None
        """The second encoder of a hierarchical reader, which finds the evidence."""
        self.shares_one_encoder = False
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
            self.extras = Extras.of(getattr(self.model.config, "chunker_extras", {}))
            if self.extras.identity:
                self.heads = ExtraHeads(self.model.config.hidden_size, self.extras)
                self.heads.load_state_dict(load_file(checkpoint.folder / HEADS))
            if self.extras.heads.sketchy:
                self.sketchy = copy.deepcopy(self.model.base_model)
                self.sketchy.load_state_dict(load_file(checkpoint.folder / SKETCHY))
        except Exception as error:  # Each file format brings its own exception types.
            raise ModelError(f"cannot open {checkpoint.name}: {first_line(error)}") from error
        self.annotators = annotators(self.extras, checkpoint.folder)
        if report["missing_keys"] and not to_train:
            raise ModelError(
                f"{checkpoint.name} has no trained answer head: "
                "choose a checkpoint for extractive question answering"
            )
        takes_types = "token_type_ids" in inspect.signature(self.model.forward).parameters
        self._uses_types = takes_types and getattr(self.model.config, "type_vocab_size", 2) > 1

    @property
    def bodies(self) -> list[nn.Module]:
        return [self.model, *filter(None, [self.sketchy])]

    def plug_in(self, extras: Extras, concepts: Annotator | None) -> ExtraHeads:
        """Add heads for `extras`. Those that it already has keep their weights, if they fit."""
        heads = ExtraHeads(self.model.config.hidden_size, extras)
        if heads.changes_tokens and not hasattr(self.model, "qa_outputs"):
            raise ModelError(f"{self.checkpoint.name} has no plain span layer to put a head before")
        if self.heads:
            same_labels, own = extras.places() == self.extras.places(), heads.state_dict()
            kept = {
                name: weight
                for name, weight in self.heads.state_dict().items()
                if name in own and own[name].shape == weight.shape
                if same_labels or "label" not in name
            }
            heads.load_state_dict(kept, strict=False)
        self.heads, self.extras = heads, extras
        self.annotators = annotators(extras, self.checkpoint.folder, concepts)
        if not (extras.heads.sketchy and self.sketchy):
            self.sketchy = copy.deepcopy(self.model.base_model) if extras.heads.sketchy else None
        self.model.config.chunker_extras = asdict(extras)
        return heads

    def forward(
        self,
        input_ids: Tensor,  # (batch, token), as are the others
        token_type_ids: Tensor,
        text_mask: Tensor,
        attention_mask: Tensor | None = None,
        notes: Tensor | None = None,  # (batch, token, column)
    ) -> tuple[Tensor, ...]:
        """The fields of an `Output`, for a batch."""
        given = {"input_ids": input_ids, "attention_mask": attention_mask}
        if self._uses_types:
            given["token_type_ids"] = token_type_ids
        if isinstance(self.model, PointerReader):
            given["text_mask"] = text_mask
        output = self.model(**given, output_hidden_states=self.heads is not None)
        spans = torch.stack([output.start_logits, output.end_logits], dim=-1)  # (batch, token, 2)
        if not self.heads:
            return (spans,)
        sketch = None
        if self.sketchy and not self.shares_one_encoder:
            sketch = self.sketchy(**given, output_hidden_states=True).hidden_states
        to_spans = self.model.qa_outputs if self.heads.changes_tokens else lambda _: spans
        real = torch.ones_like(text_mask) if attention_mask is None else attention_mask
        return self.heads.forward(
            output.hidden_states, sketch, to_spans, text_mask > 0, real > 0, notes
        )

    def embedding_table(self) -> Floats:
        table: Floats = self.model.get_input_embeddings().weight.detach().numpy()
        return table

    def save(self, folder: Path) -> None:
        """As a checkpoint that Transformers opens too, without the extra heads."""
        self.model.save_pretrained(folder)
        for file in self.checkpoint.tokenizer_files:
            shutil.copyfile(file, folder / file.name)
        if self.heads:
            save_file(self.heads.state_dict(), folder / HEADS)
        if self.sketchy:
            save_file(self.sketchy.state_dict(), folder / SKETCHY)
        for annotator in self.annotators:
            annotator.save(folder)
