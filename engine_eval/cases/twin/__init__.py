"""The twin of a Case: the same profile, with other content in its withheld and staged files."""
