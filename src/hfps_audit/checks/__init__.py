"""From a clip, a policy and measurements to trust, usable frames, findings and a verdict."""
