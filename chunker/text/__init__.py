"""Documents, and the index that is built once for each."""
