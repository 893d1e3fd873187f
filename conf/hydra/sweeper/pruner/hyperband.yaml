_target_: optuna.pruners.HyperbandPruner
min_resource: 2
max_resource: auto
reduction_factor: 3
