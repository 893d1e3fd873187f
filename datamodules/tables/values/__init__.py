"""Step 3: what the text of a cell means."""
