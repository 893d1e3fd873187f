# @package _global_
# For models without gradients.
refit: true
data:
  batch_size: null
trainer:
  max_epochs: 1
  accelerator: cpu
