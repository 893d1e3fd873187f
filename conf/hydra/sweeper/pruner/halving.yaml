_target_: optuna.pruners.SuccessiveHalvingPruner
min_resource: 2
reduction_factor: 3
