# @package _global_
defaults:
  - override /model: lenet_dnn

hydra:
  sweeper:
    n_trials: 36
    params:
      data.features: choice(paper, paper+context)
      data.features=paper:  # with the context, each new value would have that computed again
        data.loss_threshold: interval(0.05, 0.15)
      model.channels: {length: "range(1, 4)", each: "choice(6, 16, 32)"}
      model.dense: {length: "range(1, 3)", each: "choice(32, 84, 120)"}
      model.hidden: {length: "range(1, 4)", each: "choice(5, 15, 32, 64)"}
      model.positive_weight: tag(log, interval(1, 30))
      model.learning_rate: tag(log, interval(3e-4, 1e-2))
    presets:
      - {data.features: paper+context}
