"""Finds plugins, and runs one in its own guarded process."""
