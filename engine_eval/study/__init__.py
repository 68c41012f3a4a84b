"""Compares arms on the same tasks, under a plan that is frozen before the first run."""
