_target_: sweeps.samplers.GPSampler # Optuna's, which here learns from pruned and failed trials too
seed: ${seed}
n_startup_trials: 8
