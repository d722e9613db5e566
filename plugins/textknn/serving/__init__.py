"""Answering over HTTP, and writing a corpus's live model out as a folder."""
