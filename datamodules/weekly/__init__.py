"""Customer-weeks of half-hourly readings."""
