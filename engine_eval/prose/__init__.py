"""Reads what people and models write: its words, sentences, figures, dates and citations."""
