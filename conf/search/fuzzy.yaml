# @package _global_
defaults:
  - override /model: fuzzy

hydra:
  sweeper:
    params:
      model.recall: interval(0.8, 1)
      model.parameters: range(4, 33)
      model.rules: choice(4, 8, 16, 32, 64, 128)
      model.blur: tag(log, interval(1e-4, 0.3))
      data.features: choice(hand, long_term)
      data.tampering.rate: interval(0.1, 0.5)
