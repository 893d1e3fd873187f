# @package _global_
defaults:
  - override /model: os_elm

hydra:
  sweeper:
    params:
      model.activation: choice(sigmoid, rbf)
      model.nodes: choice(250, 500, 1000, 2000)
      model.sharpness: tag(log, interval(0.1, 4))
      model.ridge: tag(log, interval(1e-4, 10))
      data.features: choice(hand, paper, long_term)
      data.tampering.rate: interval(0.1, 0.5)
