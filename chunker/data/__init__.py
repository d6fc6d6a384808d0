"""Data sets, their one example type, and their metrics."""
