"""Tests that what an engine puts out does not depend on what the withheld and staged files say."""
