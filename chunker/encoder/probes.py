"""Put any checkpoint's logits on one scale, so that one value network serves them all."""

from dataclasses import dataclass

import numpy as np

from chunker.encoder.inputs import Inputs
from chunker.encoder.protocol import Encoder
from chunker.text.tokenizer import EncoderInput

_PASSAGES = {
    "The harbour at Velmouth was rebuilt in 1872, after a winter storm carried away the old pier. "
    "The engineer Clara Oduya designed the new sea wall, which is 640 metres long. Most of the "
    "granite came by barge from the island of Skarn.": (
        "When was the harbour rebuilt?",
        "Who designed the sea wall?",
        "Where did the stone come from?",
    ),
    "Patients in the second group took the drug twice a day for six weeks. Their blood pressure "
    "fell by 11 percent on average, mainly because the drug widens the small arteries. The most "
    "common side effect was a dry cough.": (
        "How long did the patients take the drug?",
        "Why did blood pressure fall?",
        "What was the most common side effect?",
    ),
    "At dusk the miller's daughter hid the silver key under a flat stone by the well. Her brother "
    "watched from the loft, and when she had gone he crept down and gave it to the old ferryman "
    "in exchange for a loaf of bread.": (
        "What did the daughter hide?",
        "Who was given the key?",
        "Where was her brother?",
    ),
    "Either party may end this agreement by giving ninety days of written notice. The tenant pays "
    "for water and heating, while the landlord insures the building. Any dispute is settled under "
    "the law of Ontario.": (
        "How much notice ends the agreement?",
        "What does the tenant pay for?",
        "Which law governs disputes?",
    ),
}
_MIN_GAP = 1.0


@dataclass(frozen=True)
class LogitScale:
    """Maps a typical unrelated passage to 0, and a typical one that holds the answer to 1."""

    span_zero: float = 0.0
    span_unit: float = 10.0
    margin_zero: float = -5.0
    margin_unit: float = 10.0


def probe_inputs(inputs: Inputs, related: bool) -> list[EncoderInput]:
    """Each probe question with its own passage, or else with another."""
    passages = list(_PASSAGES)
    return [
        inputs.of_texts(question, passages[number if related else number - 1])
        for number, questions in enumerate(_PASSAGES.values())
        for question in questions
    ]


def measure_scale(encoder: Encoder, inputs: Inputs, always: bool = False) -> LogitScale:
    """Unless `always`, an encoder that the probes mean nothing to gets the default scale."""

    def typical(related: bool) -> tuple[float, float]:
        probes = probe_inputs(inputs, related)
        spans, nulls = [], []
        for given, (logits, _) in zip(probes, encoder.read(probes), strict=True):
            starts, ends = logits[given.text].T
            spans.append((np.maximum.accumulate(starts) + ends).max())
            nulls.append(logits[0].sum())
        return float(np.mean(spans)), float(np.mean(spans) - np.mean(nulls))

    (span_one, margin_one), (span_zero, margin_zero) = typical(True), typical(False)
    span_gap, margin_gap = span_one - span_zero, margin_one - margin_zero
    if min(span_gap, margin_gap) < _MIN_GAP and not always:
        return LogitScale()  # Perhaps it reads another language.
    return LogitScale(span_zero, max(span_gap, _MIN_GAP), margin_zero, max(margin_gap, _MIN_GAP))
