# @package _global_
defaults:
  - override /experiment: best_monthly
  - override /objective: auroc  # catches are too few for Top-N to tell these trials apart

hydra:
  sweeper:
    params:
      model.num_leaves: tag(log, int(interval(6, 64)))
      model.feature_fraction: interval(0.1, 0.5)
      model.hidden_odds: interval(0, 0.6)
      data.injection.rate: interval(0.06, 0.25)
      data.injection.alarm_rate: interval(0.05, 0.6)
      data.injection.habits.ease_in: interval(0, 0.7)
      data.injection.habits.use_more: interval(0, 0.7)
      data.injection.backwards: interval(0, 0.6)
      data.case_weight: interval(0, 3)
