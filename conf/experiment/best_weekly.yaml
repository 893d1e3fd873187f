# @package _global_
defaults:
  - override /model: blend
  - override /data: cer_weekly

name: best_weekly
model:
  trees: 300
  learning_rate: 0.1
  num_leaves: 48
  min_data_in_leaf: 100
  feature_fraction: 0.12
  bagging_fraction: 0.4
  bagging_freq: 5
  passes: 8
data:
  features: context
  variation: 0.3
  draws: 24
  epoch_size: 12000
  tampering:
    rate: 0.4
    shares: {scale: 0.32, bypass: 0.1, random_scale: 0.18, random_mean: 0.09, flatten: 0.05, reverse: 0.26}
