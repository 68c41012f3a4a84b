"""A suite: the files from which a Case is built, and its key."""
