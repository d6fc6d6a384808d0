"""From a file's bytes to its text. Each library is imported only when its format is met."""
