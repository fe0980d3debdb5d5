"""`score` and `verify`."""
