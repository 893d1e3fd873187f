# @package _global_
defaults:
  - override /objective: auroc

data:
  _target_: quarterly.QuarterlyData
  simulator: {customers: 1000, days: 730}
