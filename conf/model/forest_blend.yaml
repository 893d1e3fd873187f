# @package _global_
defaults:
  - lightgbm
  - _self_
  - override /data: labelled

name: forest_blend
model:
  _target_: lightning_modules.bagged_ensemble.BaggedEnsemble
  models:
    forest: {_target_: lightning_modules.members.forest.Forest}
    trees: {_target_: lightning_modules.members.stopped_trees.StoppedTrees}
  forest_trees: 80  # in each of the five copies
  forest_min_leaf: 5
  forest_feature_share: 0.15
  forest_share: null  # of the score; null: as the held-out rows favour
  trees: 2000  # at most
  extra_trees: true
  learning_rate: 0.025
  num_leaves: 63
  min_data_in_leaf: 10
  feature_fraction: 0.2
data:
  features: peers
