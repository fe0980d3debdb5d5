"""Measurements whose figures stand in docs/performance.md and docs/method.md."""
