"""Step 1: the files of a source, unpacked."""
