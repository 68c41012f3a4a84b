"""Suites and their keys, and how a Case is built from them."""
