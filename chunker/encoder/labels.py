"""What an encoder may say of a window besides its span logits."""

from typing import Literal

Kind = Literal["span", "yes", "no"]
