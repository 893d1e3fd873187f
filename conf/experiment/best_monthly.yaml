# @package _global_
defaults:
  - override /model: blend
  - override /data: fujian_monthly

name: best_monthly
model:
  trees: 400
  num_leaves: 48
  min_data_in_leaf: 100
  feature_fraction: 0.3
  learning_rate: 0.07
  unlabelled_share: 0.02
data:
  features: context
  draws: 40
  epoch_size: 5000
  injection: {rate: 0.06}
  exam: {min_cases: 60}
