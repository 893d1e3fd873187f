_target_: optuna.samplers.RandomSampler
seed: ${seed}
