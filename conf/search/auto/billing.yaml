# @package _global_
defaults:
  - /budget/auto
  - override /experiment: best_billing
  - override /data: billing

hydra:
  sweeper:
    presets:
      - {model: lightgbm, experiment: none}
      - {model: scikit_learn, experiment: none}
    params:
      model: choice(bagged_trees, lightgbm, scikit_learn)
      model=bagged_trees: {search: best_billing}
      model=lightgbm: {search: lightgbm, experiment: none}
      model=scikit_learn: {search: scikit_learn, experiment: none}
