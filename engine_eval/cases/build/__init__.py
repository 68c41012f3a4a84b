"""Builds a Case from a suite."""
