"""Published detectors that ours are compared with."""
