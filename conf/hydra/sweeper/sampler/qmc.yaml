_target_: optuna.samplers.QMCSampler
seed: ${seed}
scramble: true
