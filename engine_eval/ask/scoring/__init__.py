"""Scores a journal against its Case. Nothing here starts an agent or calls a model."""
