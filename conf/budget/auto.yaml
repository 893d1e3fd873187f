# @package _global_
# What every search=auto shares.
hydra:
  sweeper:
    timeout: 600
    n_trials: null
    confirm_top: 4
    confirm_seeds: 5
