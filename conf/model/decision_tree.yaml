# @package _global_
defaults:
  - /fitting/one_step
  - _self_
  - override /data: cer_weekly

name: decision_tree
model:
  _target_: lightning_modules.baselines.decision_tree.DecisionTree
  depth: 16
  min_leaf: 50
  min_gain: 0  # bits, weighted by the node's share of the samples
data:
  features: long_term
  variation: 0.3
