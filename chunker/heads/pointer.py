"""Zhu, Liu and Qin's gated-attention pointer reader, as a model that Transformers can store."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.modeling_outputs import QuestionAnsweringModelOutput

from chunker.heads.layers import Trilinear, masked_softmax, mean_pool
from chunker.heads.recurrent import Recurrent


class PointerConfig(transformers.PreTrainedConfig):
    model_type = "chunker-pointer"

    vocab_size: int = 1
    vector_size: int = 1
    hidden_size: int = 128
    layers: int = 3
    gated: bool = True
    marks_matches: bool = True
    pad_token_id: int | None = None


class PointerReader(transformers.PreTrainedModel):
    config_class = PointerConfig

    def __init__(self, config: PointerConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.word_vectors = nn.Embedding(config.vocab_size, config.vector_size)
        self.narrow, self.dropout = nn.Linear(config.vector_size, width), nn.Dropout(0.2)
        self.question_layers, self.text_layers = (
            nn.ModuleList(Recurrent(nn.GRU, size, width // 2, True) for _ in range(config.layers))
            for size in (width, width + 1)
        )
        self.to_start, self.to_end = Trilinear(width), Trilinear(width)
        self.step, self.no_answer = nn.GRUCell(width, width), nn.Linear(2 * width, 2)
        self.post_init()  # type: ignore[no-untyped-call]

    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's own starting weights suit GRUs, and those for Transformers do not."""

    def get_input_embeddings(self) -> nn.Module:
        return self.word_vectors

    def forward(
        self, input_ids: Tensor, text_mask: Tensor, attention_mask: Tensor | None = None, **_: Any
    ) -> QuestionAnsweringModelOutput:
        text, asking = text_mask > 0, text_mask.cumsum(dim=1) == 0
        words = states = self.narrow(self.dropout(self.word_vectors(input_ids)))
        # A few thousand questions are too few to learn which words are the asked ones.
        matches = ((input_ids[:, :, None] == input_ids[:, None]) & asking[:, None]).any(dim=-1)
        marks = (matches[..., None] * self.config.marks_matches).to(words.dtype)
        layers = list(zip(self.question_layers, self.text_layers, strict=True))
        for number, (on_question, on_text) in enumerate(layers, 1):
            question = on_question(words, asking)
            states = on_text(torch.cat([states, marks], dim=-1), text)
            if number < len(layers) and self.config.gated:
                asked = masked_softmax(states @ question.mT, asking[:, None]) @ question
                states = self.dropout(states * (1 + asked))

        state = mean_pool(question, asking[:, None])  # (batch, 1, width)
        starts = self.to_start(state * states.shape[-1] ** 0.5, states)  # (batch, 1, token)
        pointed = masked_softmax(starts, text[:, None]) @ states
        following = self.step(pointed[:, 0], state[:, 0])[:, None]
        ends = self.to_end(following * states.shape[-1] ** 0.5, states)
        none = self.no_answer(torch.cat([state, pointed], dim=-1))  # (batch, 1, 2)
        spans: Any = torch.cat([none, torch.cat([starts, ends], dim=1).mT[:, 1:]], dim=1)
        hidden: Any = (states + question,)
        return QuestionAnsweringModelOutput(None, spans[..., 0], spans[..., 1], hidden)


transformers.AutoConfig.register(PointerConfig.model_type, PointerConfig)
transformers.AutoModelForQuestionAnswering.register(PointerConfig, PointerReader)
