# @package _global_
defaults:
  - override /data: labelled

name: wide_deep
model:
  _target_: lightning_modules.baselines.wide_deep.WideDeep
  wide: 16                # nodes that see the whole series
  channels: [16, 16, 16]  # a 3 × 3 convolution each
  deep: 64                # nodes that see the pooled convolutions
  dropout: 0.2
  learning_rate: 0.003
  weight_decay: 0.1
  averaging: 0.99
  positive_weight: 1
data:
  batch_size: 128
  epoch_size: 16384
trainer:
  max_epochs: 15
