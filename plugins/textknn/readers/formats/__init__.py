"""One reader for each format. All of them give chunks of the input's own columns."""
