# @package _global_
defaults:
  - override /experiment: best_tou

hydra:
  sweeper:
    params:
      model.width: choice(64, 128, 192)
      model.steps: choice(1500, 2500, 4000)
      model.weight_decay: tag(log, interval(0.05, 0.8))
      model.num_leaves: choice(8, 12, 20, 31)
      model.feature_fraction: interval(0.1, 0.5)
      data.injection.rate: interval(0.1, 0.6)
      data.injection.weight: tag(log, interval(0.1, 2))
      model.cause_weight: tag(log, interval(0.6, 2))
