"""Chunker beside its peers: `make benchmark`. See docs/figures.md."""
