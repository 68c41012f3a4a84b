"""Checks each Joint against the text that it cites, with no key.

It shares no code with the rules engine.
"""
