"""From files, folders, archives and Python objects to records."""
