"""From a saved model and a fleet's files to an inspector's list: predict, adjust, rank, explain, write."""
