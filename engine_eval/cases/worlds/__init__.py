"""Worlds: whole new Cases, drawn from a seed. `docs/worlds.md` describes them.

1. `episodes/` draws facts, and decides which documents state them. Together these are a `Plot`.
2. `key.py` derives the key from the plot, by the published rules. It reads no page and shares no code with an engine.
3. `render/` writes each document as a page, and keeps the text of each span.
4. `as_suite.py` hands the result to the builder as an ordinary suite. `filler.py` makes the other pages from further
   plots, whose cast the investigator has not declared.
"""

# Raise this whenever a seed gives other bytes than before. A test holds it to that.
GENERATOR = 1
