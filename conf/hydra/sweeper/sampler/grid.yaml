# @package hydra.sweeper
# Every point of a space of choices and ranges, once.
sampler: null
n_trials: null
