"""The gate that every evaluation shares: its clauses, which are plugins, and the controls that test
them.
"""
