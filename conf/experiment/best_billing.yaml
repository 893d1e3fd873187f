# @package _global_
defaults:
  - override /model: bagged_blend
  - override /data: billing

name: best_billing
