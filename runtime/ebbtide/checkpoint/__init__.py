"""Checkpoints: their format, the store that holds them, and the log that orders them."""
