"""What the tasks' features share: statistics, change points, neighbours, categories and names."""
