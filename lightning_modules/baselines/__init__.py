"""The published detectors that ours are measured against."""
