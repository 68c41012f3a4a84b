"""The Trial and its store, running many Trials at once, and intervals over their results."""
