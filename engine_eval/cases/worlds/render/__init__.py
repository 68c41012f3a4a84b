"""Writes a document as a web page or a file, and keeps the text of each span as it was written."""
