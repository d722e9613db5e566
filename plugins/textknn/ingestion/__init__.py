"""From a source's files to a corpus's records."""
