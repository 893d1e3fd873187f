# @package _global_
defaults:
  - override /experiment: best_weekly
  - override /objective: dr_at_fpr

hydra:
  sweeper:
    params:
      model.num_leaves: tag(log, int(interval(16, 128)))
      model.feature_fraction: interval(0.1, 0.4)
      model.width: choice(128, 256, 512)
      model.passes: range(2, 9)
      data.tampering.rate: interval(0.25, 0.5)
      data.tampering.shares.scale: interval(0.1, 0.6)
