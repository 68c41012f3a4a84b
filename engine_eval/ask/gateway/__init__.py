"""Stands between an agent and its model: it holds the key, records each exchange, and can answer from a recording."""
