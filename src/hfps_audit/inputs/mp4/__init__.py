"""MP4 and QuickTime bytes to a `Clip`."""
