# @package _global_
defaults:
  - override /experiment: best_weekly
  - override /objective: dr_at_fpr

hydra:
  sweeper:
    params:
      model.num_leaves: tag(log, int(interval(16, 128)))
      model.width: choice(128, 256, 512)
      model.passes: range(2, 6)
      model.finder_share: interval(0.2, 0.8)
      model.honest_weight: tag(log, interval(1, 6))
      data.tampering.rate: interval(0.2, 0.45)
      data.tampering.shares.scale: interval(0.05, 0.25)
      data.tampering.shares.curve: interval(0.05, 0.25)
      data.tampering.shares.hours: interval(0.05, 0.2)
      data.tampering.shares.spells: interval(0.05, 0.2)
      data.tampering.shares.gradual: interval(0.02, 0.15)
      data.tampering.shares.mixed: interval(0.02, 0.2)
      data.tampering.shares.arbitrary: interval(0.05, 0.4)
      data.honest_changes.other_season: interval(0.1, 0.7)
      data.honest_changes.appliance: interval(0, 0.4)
