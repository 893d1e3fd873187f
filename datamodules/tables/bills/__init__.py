"""A row per bill, kept as bills: columns, one pass over the cells, and each customer's bills put in order."""
