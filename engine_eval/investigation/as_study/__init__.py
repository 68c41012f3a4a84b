"""Engines as the arms of a study.

Stored studies name `arm` and `oracle.main`, so those names must last.
"""
