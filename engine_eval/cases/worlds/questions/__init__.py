"""A world's questions, and the folder of evidence that answers them. `docs/ask.md` describes both.

1. `kinds.py` draws the facts behind each question. Most questions are a chain of the steps in `steps.py`, and
   `chains.py` surrounds each step with near misses. No two questions share a name, so each has one right reply.
2. `folder.py` deals the statements out to documents, and adds the facts of further questions that are never asked.
3. `files.py` writes each document in its format.
"""

# Raise this whenever a seed gives other questions or other bytes than before. A test holds it to
# that.
GENERATOR = 1
