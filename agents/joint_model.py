"""The encoder and the navigator as one module, for joint training."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from chunker.arrays import Array
from chunker.data.breakdown import FACETS
from chunker.data.sets.quac import LABELS
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.head import AnswerHead
from chunker.encoder.inputs import Inputs
from chunker.encoder.labels import ASKS, KIND, KINDS, Extras
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepare import open_inputs
from chunker.encoder.probes import measure_scale
from chunker.encoder.torch_encoder import TorchEncoder
from chunker.heads.pointer import PointerReader
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import OWN_ENCODER, Settings, load_lexicon, window_for
from chunker.notes.concepts import Concepts
from chunker.reading.loop import ReadingLoop
from chunker.reading.plans import check_step
from chunker.text.index import STREAMING_TOKENS, IndexCache
from chunker_agents.recipes import JointRecipe
from chunker_knowledge.names import Names

VECTOR_SIZE = 16

_LABELS: dict[str, Sequence[str]] = {KIND: KINDS, ASKS: FACETS["question_word"], **LABELS}
_LAYER = re.compile(r"\.(\d+)\.")

Knowledge = Sequence[tuple[Names, Array]]
"""Each knowledge base's names and concept vectors."""


class JointModel(nn.Module):
    def __init__(
        self,
        recipe: JointRecipe,
        checkpoint: Checkpoint,
        start: Path,
        identity: str,
        knowledge: Knowledge | None,
    ) -> None:
        """`start` is the folder of the navigator to start from."""
        super().__init__()
        torch.manual_seed(recipe.seed)
        self.encoder = SpanEncoder(checkpoint, to_train=True)
        had, theirs = self.encoder.extras, Settings.load(start)
        self._had_two_encoders = had.heads.sketchy
        self._plug_in(recipe, identity, knowledge)
        self.settings = Settings(
            OWN_ENCODER,
            window_for(recipe.length),
            recipe.actions,
            reads=recipe.reads,
            vector_size=VECTOR_SIZE,
            bound_to=identity,
            word_vectors=theirs.word_vectors if recipe.keywords else 0,
        )
        has, sets_length = self.encoder.extras, "length" in recipe.model_fields_set
        self.keeps_its_job = (
            (has.places(), has.heads) == (had.places(), had.heads)
            and recipe.keeps_the_navigators_job(theirs)
            and (self.settings.window == theirs.window or not sets_length)
        )
        """It gets no new head, and is not asked to read in another way."""
        check_step(recipe.warm_up_stride, self.settings.window)
        self.navigator, self.lexicon = NavigatorModules(self.settings), load_lexicon(start)
        same_actions = theirs.actions == recipe.actions
        self.navigator.take_from(NavigatorModules.load(start), with_policy=same_actions)
        self.navigator.value.ablate(recipe.keywords, recipe.position_weights)
        self.first_value = None
        """The value network that the policy was trained beside, if it is to be kept in touch."""
        if same_actions and recipe.anchor:
            self.first_value = copy.deepcopy(self.navigator.value).requires_grad_(False).eval()
        self._freeze(recipe.frozen_layers)
        self.inputs = open_inputs(self.encoder)
        self._indexes = IndexCache(self.inputs.tokenizer, STREAMING_TOKENS)

    def begin_step(self, step: int, recipe: JointRecipe) -> None:
        """A hierarchical reader's two encoders are one until its second stage."""
        if self._had_two_encoders:
            return
        encoder = self.encoder
        encoder.shares_one_encoder = step < recipe.stage_one_steps
        if encoder.sketchy and step == recipe.stage_one_steps:
            encoder.sketchy.load_state_dict(encoder.model.base_model.state_dict())

    def _freeze(self, layers: int) -> None:
        for scorer in filter(None, (self.navigator.keywords, self.navigator.words)):
            scorer.requires_grad_(False)
        if isinstance(self.encoder.model, PointerReader):
            self.encoder.model.word_vectors.requires_grad_(False)
            return
        config = self.encoder.model.config
        # ALBERT's layers share their weights in groups. A group counts as the highest of them.
        groups = getattr(config, "num_hidden_groups", None)
        size = config.num_hidden_layers // groups if groups else 1
        for name, weight in (
            pair for body in self.encoder.bodies for pair in body.named_parameters()
        ):
            layer = _LAYER.search(name)
            depth = (int(layer[1]) + 1) * size - 1 if layer else 0 if "embeddings" in name else None
            weight.requires_grad_(depth is None or depth >= layers)

    def _plug_in(self, recipe: JointRecipe, identity: str, knowledge: Knowledge | None) -> None:
        """With no `knowledge`, the checkpoint keeps its own."""
        counts, concepts = self.encoder.extras.concepts, None
        if knowledge is not None:
            counts = [len(vectors) for _, vectors in knowledge]
            concepts = Concepts([names for names, _ in knowledge])
        labels: dict[str, Sequence[str]] = {name: _LABELS[name] for name in recipe.labels}
        layout = Extras(labels, VECTOR_SIZE, identity, counts, recipe.heads)
        heads = self.encoder.plug_in(layout, concepts)
        if knowledge and heads.knowledge:
            heads.knowledge.fill([torch.tensor(vectors) for _, vectors in knowledge])
        if not recipe.position_weights:
            heads.position_weights.requires_grad_(False).zero_()

    def frozen_head(self) -> AnswerHead:
        return head_of(self.encoder, str(self.encoder.model.device), self.inputs)

    def loop(self, head: AnswerHead, navigator: NavigatorModules | None = None) -> ReadingLoop:
        live = (navigator or self.navigator).live(self.settings, self.lexicon)
        return ReadingLoop(head, live, self._indexes)

    def save(self, folder: Path, settings: Settings) -> None:
        self.encoder.save(folder / OWN_ENCODER)
        self.navigator.save(folder, settings, self.lexicon)


def head_of(module: SpanEncoder, device: str, inputs: Inputs | None = None) -> AnswerHead:
    """The encoder as it now stands, without dropout, and with its logits' scale measured."""
    encoder, inputs = TorchEncoder(module, device, "fp32"), inputs or open_inputs(module)
    return AnswerHead(inputs, encoder, measure_scale(encoder, inputs), Path(), module.extras)
