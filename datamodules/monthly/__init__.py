"""Customer-months of daily readings, with their area's line loss and their alarms."""
