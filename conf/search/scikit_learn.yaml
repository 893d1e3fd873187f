# @package _global_
defaults:
  - override /model: scikit_learn

hydra:
  sweeper:
    params:
      model.classifier.steps.classify.C: tag(log, interval(0.001, 100))
