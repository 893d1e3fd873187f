# @package _global_
defaults:
  - lightgbm
  - _self_
  - override /data: labelled

name: forest_blend
model:
  _target_: lightning_modules.ensemble.Ensemble
  models:
    forest: {_target_: lightning_modules.members.forest.Forest}
    trees: {_target_: lightning_modules.boosted_trees.BoostedTrees}
  forest_trees: 200
  forest_min_leaf: 5
  forest_feature_share: 0.2
  forest_share: 0.265  # of the score
  trees: 800
  members: 2
  extra_trees: true
  learning_rate: 0.0743
  num_leaves: 31
  min_data_in_leaf: 20
  feature_fraction: 0.3
data:
  features: context
