"""Reads raw output when it is scored: what a reply commits to, and whether what it cites bears that
out.
"""
