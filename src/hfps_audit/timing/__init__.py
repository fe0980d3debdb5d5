"""From ticks to the paper's numbers. No I/O, no pictures and no sentences."""
