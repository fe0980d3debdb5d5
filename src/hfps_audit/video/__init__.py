"""Decoding, colour, image files and flow. It measures nothing."""
