"""Ranking metrics, their intervals and their comparison, and the files of TREC."""
