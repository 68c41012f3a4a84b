"""The gate's controls."""
