"""Chunker beside its peers: `make benchmark`. See docs/figures.md."""

import chunker  # noqa: F401  # First, since it turns off the telemetry of ONNX Runtime.
