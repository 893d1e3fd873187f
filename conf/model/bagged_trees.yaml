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
  learning_rate: 0.05
  num_leaves: 12  # deeper trees rank no better, and score slowly
  min_data_in_leaf: 30
  feature_fraction: 0.3
  lambda_l2: 30
data:
  features: context
