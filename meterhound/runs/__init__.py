"""The run folder, saved models and their migrations."""
