"""Comparing the lake with Postgres, and repairing what is missing or damaged."""
