# @package _global_
defaults:
  - override /data: cer_weekly

name: hierarchical_nn
model:
  _target_: lightning_modules.baselines.hierarchical_nn.HierarchicalNn
  first_stage_c: 1  # the inverse of the logistic regression's penalty
  hidden: [128, 64]
  dropout: 0.1
  learning_rate: 0.003
  weight_decay: 0.05
  averaging: 0.99
  positive_weight: 1
data:
  features: hand
  epoch_size: 16384
trainer:
  max_epochs: 20
