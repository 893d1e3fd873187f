_target_: optuna.pruners.PercentilePruner
percentile: 75 # stop a trial that is behind three quarters of the finished ones
n_startup_trials: 3
n_warmup_steps: 0
