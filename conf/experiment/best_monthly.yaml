# @package _global_
defaults:
  - override /model: blend
  - override /data: fujian_monthly

name: best_monthly
model:
  trees: 300
  num_leaves: 63
  min_data_in_leaf: 100
  feature_fraction: 0.2
  learning_rate: 0.08
  unlabelled_share: 0.0245
data:
  features: context
  draws: 32
  epoch_size: 5000
  case_weight: 2.3
  injection: {rate: 0.147, alarm_rate: 0.511}
  exam: {min_cases: 60}
