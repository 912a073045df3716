"""Deadlines, attempts, extensions and overrides, and the files that set them."""
