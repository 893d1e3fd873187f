# @package _global_
defaults:
  - override /experiment: best_billing

hydra:
  sweeper:
    params:
      model.num_leaves: choice(6, 12, 24, 48, 96)
      model.min_data_in_leaf: choice(10, 30, 60, 150)
      model.feature_fraction: interval(0.08, 0.5)
      model.lambda_l2: tag(log, interval(3, 200))
      model.extra_trees: choice(true, false)
