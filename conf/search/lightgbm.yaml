# @package _global_
defaults:
  - override /model: lightgbm

hydra:
  sweeper:
    params:
      model.trees: choice(100, 200, 300, 600, 1000)
      model.learning_rate: tag(log, interval(0.01, 0.2))
      model.num_leaves: choice(7, 15, 31, 63, 127)
      model.min_data_in_leaf: choice(5, 10, 20, 40, 80, 160)
      model.feature_fraction: interval(0.1, 1)
      model.bagging_fraction: interval(0.5, 1)
      model.lambda_l2: tag(log, interval(0.1, 100))
