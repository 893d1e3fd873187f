# @package _global_
defaults:
  - override /model: forest_blend
  - override /data: labelled

name: best_labelled
