# @package _global_
defaults:
  - /fitting/one_step
  - _self_
  - override /data: cer_weekly

name: fuzzy
model:
  _target_: lightning_modules.baselines.fuzzy.Fuzzy
  recall: 0.995   # the share of training thefts that the pre-selection passes on
  parameters: 20  # the features that the rules may use
  rules: 64       # for each verdict
  blur: 0.015     # added to each membership's variance
data:
  features: hand
