# @package _global_
defaults:
  - override /model: bagged_trees
  - override /data: billing

name: best_billing
