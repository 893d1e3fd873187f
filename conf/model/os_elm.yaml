# @package _global_
defaults:
  - /fitting/one_step
  - _self_
  - override /data: cer_weekly

name: os_elm
model:
  _target_: lightning_modules.baselines.os_elm.OsElm
  activation: rbf  # or sigmoid
  nodes: 1000
  sharpness: 1.5   # the scale of the random weights, or of the impact factors
  ridge: 0.01
  chunk: 256       # samples in each sequential update
data:
  features: hand
