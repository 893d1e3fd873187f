# @package _global_
defaults:
  - override /model: lightgbm
  - override /data: cer_weekly

name: best_weekly
model:
  trees: 500
  num_leaves: 48
  min_data_in_leaf: 100
  feature_fraction: 0.2
data:
  features: context
  draws: 16
  epoch_size: 12000
  tampering:
    rate: 0.4
    shares: {scale: 0.4, bypass: 0.05, random_scale: 0.2, random_mean: 0.05, flatten: 0.02, reverse: 0.28}
