"""Step 4: the tables that stand beside the readings."""
