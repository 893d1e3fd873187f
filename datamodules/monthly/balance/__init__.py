"""Each area's energy balance: the faults in its records, and which of its customers explain its loss."""
