# @package _global_
defaults:
  - override /model: decision_tree

hydra:
  sweeper:
    params:
      model.depth: range(4, 25)
      model.min_leaf: tag(log, int(interval(5, 400)))
      model.min_gain: choice(0, 0.00003, 0.0001, 0.0003, 0.001)
      data.features: choice(long_term, hand)
      data.tampering.rate: interval(0.1, 0.5)
