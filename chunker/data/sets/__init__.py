"""One module a benchmark: its layouts, its metrics and its prediction format."""
