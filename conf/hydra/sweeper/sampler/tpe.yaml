# @package hydra.sweeper
scouts: null
sampler:
  _target_: sweeps.samplers.TPESampler # Optuna's, which here learns from failed trials too
  seed: ${seed}
  n_startup_trials: 8
