"""The report of an investigation engine's evaluation."""
