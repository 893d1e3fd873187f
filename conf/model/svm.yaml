# @package _global_
defaults:
  - /fitting/one_step
  - _self_
  - override /data: cer_weekly

name: svm
model:
  _target_: lightning_modules.baselines.svm.Svm
  c: 5
  gamma: 0.5  # divided by the number of features
data:
  features: long_term
  variation: 0.3
  epoch_size: 20000  # fitting time grows with its square
