# @package _global_
defaults:
  - override /model: wide_deep

hydra:
  sweeper:
    params:
      model.wide: choice(4, 16, 64, 128)
      model.channels: {length: "range(1, 6)", each: "choice(8, 16, 32)"}
      model.deep: choice(32, 64, 128)
      model.dropout: interval(0, 0.5)
      model.learning_rate: tag(log, interval(3e-4, 1e-2))
      model.positive_weight: tag(log, interval(1, 10))
