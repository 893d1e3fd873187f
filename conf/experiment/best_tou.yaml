# @package _global_
defaults:
  - override /model: forecast_blend
  - override /data: tou_diff

name: best_tou
