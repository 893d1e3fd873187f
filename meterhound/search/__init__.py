"""A search for the best detector: the study, the choice of a winner, and the reports."""
