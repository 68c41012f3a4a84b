"""Scores an investigation engine on a Case with an answer key."""
