"""Arrays to numbers. No I/O and no verdicts."""
