"""Datasets: planned from usable frames, rendered, stored, and read back."""
