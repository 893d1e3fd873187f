"""Files to tables to samples."""
