# @package _global_
defaults:
  - override /experiment: best_labelled

hydra:
  sweeper:
    params:
      model.forest_min_leaf: range(2, 21)
      model.forest_feature_share: interval(0.05, 0.5)
      model.forest_share: interval(0.2, 0.9)
      model.trees: choice(200, 400, 800)
      model.num_leaves: choice(7, 15, 31, 63, 127)
      model.learning_rate: tag(log, interval(0.01, 0.1))
