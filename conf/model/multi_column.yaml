# @package _global_
defaults:
  - override /data: tou_diff

name: multi_column
model:
  _target_: lightning_modules.multi_column.MultiColumn
  depth: 3            # hidden layers of a reducer
  compression: 0.4    # each is this share of the one before
  widths: null        # or name them, as in [20, 8, 4]
  degree: 5           # of the polynomial nodes
  false_below: 0.1    # an output between these two is a self-fault
  true_above: 0.9
  reducer_epochs: 35  # before the binarisers learn too
  learning_rate: 0.01
  weight_decay: 0.2
  averaging: 0.99
  positive_weight: 1.3
data:
  batch_size: 512
  injection: {weight: 1}
  epoch_size: 65536
patience: 20
trainer:
  max_epochs: 45
  accelerator: cpu  # the network is tiny, and not every GPU has double precision
