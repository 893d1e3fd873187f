"""A search's warm start: short scouts find the promising region, and full trials close in on its best point."""
