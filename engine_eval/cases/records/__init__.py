"""Worlds above level 1: the records of a group of companies over some years.

1. `cast.py` draws who and what there is, and `history.py` what happened, as the facts of `facts.py`.
2. `questions.py` draws questions. Each key is the result of a query in `queries.py`, which `proof.py` checks.
3. `correspondence.py` and `filings.py` tell the facts in the papers of `papers.py`.
4. `files.py` writes each paper in its format, and `world.py` joins the files to the key.
"""

# Raise this whenever a seed gives other questions or other text than before. A test holds it to that.
GENERATOR = 1
