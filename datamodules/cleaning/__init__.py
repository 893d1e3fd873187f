"""Readings that were recorded, but that say nothing of what a customer used."""
