"""Step 2: each file as sheets of cells under a header."""
