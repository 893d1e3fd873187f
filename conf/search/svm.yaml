# @package _global_
defaults:
  - override /model: svm

hydra:
  sweeper:
    params:
      model.c: tag(log, interval(0.3, 100))
      model.gamma: tag(log, interval(0.05, 4))
      data.features: choice(long_term, hand)
      data.tampering.rate: interval(0.1, 0.5)
