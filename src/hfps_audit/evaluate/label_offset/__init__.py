"""How far labels lie from the middle of their blur, from the pixels alone."""
