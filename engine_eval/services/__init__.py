"""A user's HTTP service: the file that describes it, and the client that calls it."""
