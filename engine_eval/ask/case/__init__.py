"""Makes the Case: the documents, what is planted in them, the questions and their key."""
