_target_: optuna.samplers.NSGAIISampler
seed: ${seed}
population_size: 12
