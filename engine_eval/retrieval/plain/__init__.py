"""Checks a retriever that has only `search`, and perhaps `index` and `delete`.

The harness does the rest.
"""
