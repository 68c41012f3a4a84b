"""A reader for each format. `formats.py` imports one only when a file needs it."""
