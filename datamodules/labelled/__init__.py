"""Customers with a real label, a daily or monthly series, and attributes."""
