"""Evaluates a retriever on a user's own documents, and through their lifecycle."""
