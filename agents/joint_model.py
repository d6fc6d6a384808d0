"""The encoder and the navigator as one module, for joint training."""

from pathlib import Path

import torch
from torch import nn

from agents.recipes import JointRecipe
from chunker.data.sets.quac import LABELS
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.head import AnswerHead
from chunker.encoder.labels import KIND, KINDS, Extras
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepare import open_tokenizer
from chunker.encoder.probes import measure_scale
from chunker.encoder.torch_encoder import TorchEncoder
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import OWN_ENCODER, Settings, load_lexicon, window_for
from chunker.reading.loop import ReadingLoop
from chunker.reading.plans import check_step
from chunker.text.index import STREAMING_TOKENS, IndexCache

VECTOR_SIZE = 16


class JointModel(nn.Module):
    def __init__(
        self, recipe: JointRecipe, checkpoint: Checkpoint, start: Path, identity: str
    ) -> None:
        """`start` is the folder of the navigator to start from."""
        super().__init__()
        torch.manual_seed(recipe.seed)
        self.encoder = SpanEncoder(checkpoint, to_train=True)
        values = {KIND: KINDS, **LABELS}
        layout = Extras({name: values[name] for name in recipe.labels}, VECTOR_SIZE, identity)
        self.encoder.plug_in(layout)
        self.settings = Settings(
            OWN_ENCODER,
            window_for(recipe.length),
            recipe.actions,
            reads=recipe.reads,
            vector_size=VECTOR_SIZE,
            bound_to=identity,
        )
        check_step(recipe.warm_up_stride, self.settings.window)
        self.navigator, self.lexicon = NavigatorModules(self.settings), load_lexicon(start)
        same_actions = Settings.load(start).actions == recipe.actions
        self.navigator.take_from(NavigatorModules.load(start), with_policy=same_actions)
        self.tokenizer, self.longest = open_tokenizer(self.encoder)
        self._indexes = IndexCache(self.tokenizer, STREAMING_TOKENS)

    def frozen_head(self) -> AnswerHead:
        """The encoder as it now stands, without dropout, and with its logits' scale measured."""
        encoder = TorchEncoder(self.encoder, str(self.encoder.model.device), "fp32")
        scale = measure_scale(encoder, self.tokenizer, self.longest)
        return AnswerHead(self.tokenizer, encoder, scale, self.longest, Path(), self.encoder.extras)

    def loop(self, head: AnswerHead, navigator: NavigatorModules | None = None) -> ReadingLoop:
        live = (navigator or self.navigator).live(self.settings, self.lexicon)
        return ReadingLoop(head, live, self._indexes)

    def save(self, folder: Path, settings: Settings) -> None:
        self.encoder.save(folder / OWN_ENCODER)
        self.navigator.save(folder, settings, self.lexicon)
