"""The only place that turns a file into text."""
