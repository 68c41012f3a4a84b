"""Scores a model or an agent on questions about a folder of evidence."""
