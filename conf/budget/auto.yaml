# @package _global_
# What every search=auto shares.
hydra:
  sweeper:
    timeout: 600
    n_trials: null
    scouts: 0  # a miniature of one model says little against a miniature of another
    confirm_top: 4
    confirm_seeds: 5
