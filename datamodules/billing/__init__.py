"""Customers with no smart meter: a history of bills, and a real label or a dated catch."""
