"""Decides whether an answer is the key's, by reading which names, dates or numbers it asserts."""
