# @package _global_
defaults:
  - lightgbm
  - _self_
  - override /data: billing

name: bagged_blend
model:
  _target_: lightning_modules.bagged_ensemble.BaggedEnsemble
  models:
    network: {_target_: lightning_modules.members.dense_network.DenseNetwork}
    trees: {_target_: lightning_modules.members.stopped_trees.StoppedTrees}
  width: 128
  passes: 5  # of the network over the samples
  weight_decay: 1
  network_share: null  # of the score; null: as the held-out rows favour
  trees: 2000  # at most
  extra_trees: true
  learning_rate: 0.04
  num_leaves: 24
  min_data_in_leaf: 60
  feature_fraction: 0.2
  lambda_l2: 30
data:
  features: context
