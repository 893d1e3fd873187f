# @package _global_
defaults:
  - override /model: lightgbm
  - override /data: labelled

name: best_labelled
model:
  _target_: lightning_modules.forest_blend.ForestBlend
  forest_trees: 400
  forest_min_leaf: 5
  forest_feature_share: 0.464
  forest_share: 0.265
  trees: 800
  members: 2
  extra_trees: true
  learning_rate: 0.0743
  num_leaves: 31
  min_data_in_leaf: 20
  feature_fraction: 0.3
data:
  features: context
