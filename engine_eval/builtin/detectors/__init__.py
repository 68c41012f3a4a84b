"""The gate's clauses."""
