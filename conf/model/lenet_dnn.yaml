# @package _global_
defaults:
  - override /data: fujian_monthly

name: lenet_dnn
model:
  _target_: lightning_modules.lenet_dnn.LenetDnn
  channels: [6, 16]  # a convolution and a pooling each
  dense: [120, 84]   # and then the first stage's one output
  hidden: [15, 5]    # the second stage
  folds: 3           # LeNets, for the second stage's out-of-fold scores
  first_stage_epochs: 8
  bfloat16: true     # train the LeNets in it, on processors that have it built in
  learning_rate: 0.003
  weight_decay: 0.1
  averaging: 0.99
  positive_weight: 5
data:
  epoch_size: 16384
trainer:
  max_epochs: 24
