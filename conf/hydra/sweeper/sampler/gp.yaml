_target_: optuna.samplers.GPSampler
seed: ${seed}
n_startup_trials: 8
