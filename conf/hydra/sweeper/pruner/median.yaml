_target_: optuna.pruners.MedianPruner
n_startup_trials: 3
n_warmup_steps: 2
