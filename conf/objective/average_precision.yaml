metric: average_precision
