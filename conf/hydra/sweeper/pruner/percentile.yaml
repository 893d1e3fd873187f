_target_: optuna.pruners.PercentilePruner
percentile: 25
n_startup_trials: 3
n_warmup_steps: 2
