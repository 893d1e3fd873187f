# @package _global_
defaults:
  - override /model: lightgbm
  - override /data: fujian_monthly

name: best_monthly
model:
  trees: 600
  num_leaves: 48
  min_data_in_leaf: 100
  feature_fraction: 0.3
data:
  features: context
  draws: 40
  epoch_size: 5000
  injection: {rate: 0.1}
  exam: {min_cases: 60}
