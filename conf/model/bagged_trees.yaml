# @package _global_
defaults:
  - lightgbm
  - _self_
  - override /data: billing

name: bagged_trees
model:
  _target_: lightning_modules.bagged_ensemble.BaggedEnsemble
  models:
    trees: {_target_: lightning_modules.members.stopped_trees.StoppedTrees}
  trees: 2000  # at most
  extra_trees: true
  learning_rate: 0.04
  num_leaves: 32
  min_data_in_leaf: 20
  feature_fraction: 0.12
  bagging_fraction: 1
  lambda_l2: 30
  max_bin: 31
data:
  features: context
