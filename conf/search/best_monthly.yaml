# @package _global_
defaults:
  - override /experiment: best_monthly
  - override /objective: auroc  # catches are too few for Top-N to tell these trials apart

hydra:
  sweeper:
    params:
      model.num_leaves: tag(log, int(interval(16, 128)))
      model.feature_fraction: interval(0.1, 0.5)
      model.unlabelled_share: interval(0, 0.06)
      data.injection.rate: interval(0.04, 0.2)
      data.injection.alarm_rate: interval(0.1, 0.6)
      data.case_weight: interval(0, 3)
