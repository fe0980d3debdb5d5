"""A dataset on disk: its manifest, readers, export and integrity."""
