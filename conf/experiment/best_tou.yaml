# @package _global_
defaults:
  - override /model: lightgbm
  - override /data: tou_diff

name: best_tou
model:
  _target_: lightning_modules.cause_blend.CauseBlend
  networks: 6
  width: 128
  steps: 3000          # of each network
  weight_decay: 0.1
  enough_events: 100   # recorded, of each cause, for them to overrule the injected ones
  cause_weight: 1.5    # a cause is named once it is two thirds as likely as a normal month
  trees: 400
  learning_rate: 0.03
  num_leaves: 20
  min_data_in_leaf: 20
  feature_fraction: 0.2
  lambda_l2: 5
data:
  features: context
  epoch_size: 600000
  injection: {copies: 12}
