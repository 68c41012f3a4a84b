"""The published defaults of the four rules, by which a world's key is derived.

`docs/engines.md` gives them.
"""

SHARED_PASSAGE_MIN_WORDS = 20
PASSAGE_GROUP_CEILING = 3
FOLLOW_DEPTH = 2
# A value is common if more than one in this many of the Captures that may be read hold it.
COMMON_ONE_IN = 40
