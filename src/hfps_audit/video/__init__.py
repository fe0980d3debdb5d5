"""The only code that decodes. It needs the [video] extra."""
