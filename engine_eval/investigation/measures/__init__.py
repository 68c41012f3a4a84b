"""Pure functions from a result and a key to a value."""
