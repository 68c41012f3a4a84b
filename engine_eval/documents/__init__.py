"""Turns a user's files into text, and finds quotes in that text."""

# Raise it whenever a reader gives other text, places or unread parts for the same file. Whatever
# keeps text between runs is keyed on it, and on `readers.pictures.has_ocr()`.
READERS_VERSION = 4
