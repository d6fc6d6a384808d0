"""Plot what a navigator's value network learned of a window's positions."""

from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure
from safetensors.numpy import load_file

from chunker.encoder.checkpoint import HEADS
from chunker.navigator.navigator import DEFAULT, OWN_ENCODER, WEIGHTS, Settings


def main(joint_model: Path, out: Path) -> None:
    """The shipped navigator's weights of keywords, and a joint model's of hidden states."""
    joint = load_file(joint_model / OWN_ENCODER / HEADS)["position_weights"]
    curves = {
        "shipped navigator: keyword profile": load_file(DEFAULT / WEIGHTS)[
            "value.position_weights"
        ],
        "joint training: hidden states": joint[: Settings.load(joint_model).window],
    }
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.add_subplot(xlabel="position in the window", ylabel="weight, where 1 is even")
    for label, logits in curves.items():
        places = (np.arange(len(logits)) + 0.5) / len(logits)
        axes.plot(places, np.exp(logits) / np.exp(logits).mean(), label=label)
    axes.legend(frameon=False)
    figure.savefig(out, metadata={"Date": None})


if __name__ == "__main__":
    typer.run(main)
