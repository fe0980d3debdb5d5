"""Times files: one row a frame, as text or as a numpy array."""
