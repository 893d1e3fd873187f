_target_: optuna.samplers.TPESampler
seed: ${seed}
n_startup_trials: 8
