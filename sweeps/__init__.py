"""Hyperparameter search. One process owns the study; long-lived workers run whatever it hands them."""
