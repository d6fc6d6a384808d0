"""Where an answer is likely to be, judged without a Transformer pass."""
