"""The gapless exposure: the scene between frames, from optical flow."""
