"""Worlds above level 1: the records of a group of companies over some years.

1. `cast.py` draws the group, and `history.py` what happened in it, as the facts of `facts.py`.
2. `filings.py` and `correspondence.py` tell the facts in the papers of `papers.py`.
3. `questions.py` draws questions. Each key is a query in `queries.py`, which `proof.py` checks.
4. `files.py` writes each paper in its format, and `world.py` joins the files to the key.
"""

# Raise this whenever a seed gives other questions or text than before. A test holds it to that.
GENERATOR = 1
