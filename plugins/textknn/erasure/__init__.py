"""Taking texts out of everything that is stored."""
