# @package _global_
defaults:
  - override /experiment: best_labelled

hydra:
  sweeper:
    params:
      model.forest_min_leaf: range(2, 21)
      model.forest_feature_share: interval(0.05, 0.5)
      model.num_leaves: choice(7, 15, 31, 63, 127)
      model.min_data_in_leaf: choice(5, 10, 20, 60)
      model.learning_rate: tag(log, interval(0.015, 0.1))
