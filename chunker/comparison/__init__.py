"""Chunking policies side by side, on the same questions and the same reader."""
