"""Seeded example data for each task."""
