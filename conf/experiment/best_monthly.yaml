# @package _global_
defaults:
  - override /model: blend
  - override /data: fujian_monthly

name: best_monthly
model:
  trees: 400
  num_leaves: 12
  min_data_in_leaf: 60
  feature_fraction: 0.2
  learning_rate: 0.08
  hidden_odds: 0.2
data:
  features: balance
  draws: 32
  epoch_size: 2200
  case_weight: 1
  injection:
    rate: 0.15
    alarm_rate: 0.2
    area_spread: 0.7
    habits: {ease_in: 0.3, use_more: 0.3, pause: 0.1}
    backwards: 0.35
  exam: {min_cases: 60}
