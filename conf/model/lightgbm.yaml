# @package _global_
defaults:
  - /fitting/one_step
  - _self_

name: lightgbm
model:
  _target_: lightning_modules.boosted_trees.BoostedTrees
  trees: 300
  members: 1
  learning_rate: 0.05
  num_leaves: 31
  min_data_in_leaf: 40
  feature_fraction: 0.5
  bagging_fraction: 0.8
  bagging_freq: 1
  lambda_l2: 10
  max_bin: 63
data:
  features: hand
