"""The small trained networks that decide where to read and what to believe."""
