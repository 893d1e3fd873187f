# @package _global_
defaults:
  - override /model: hierarchical_nn

hydra:
  sweeper:
    params:
      model.hidden: {length: "range(1, 4)", each: "choice(32, 64, 128, 256)"}
      model.first_stage_c: tag(log, interval(0.01, 10))
      model.dropout: interval(0, 0.4)
      model.learning_rate: tag(log, interval(3e-4, 1e-2))
      data.features: choice(hand, paper, long_term)
      data.tampering.rate: interval(0.1, 0.5)
