"""What our ensembles are made of: models, and the steps that come before them."""
