"""Step 4: the table of readings, as regular series."""
