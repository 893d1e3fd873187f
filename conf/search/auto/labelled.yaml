# @package _global_
defaults:
  - /budget/auto
  - override /experiment: best_labelled
  - override /data: labelled

hydra:
  sweeper:
    presets:
      - {model: lightgbm, experiment: none}
      - {model: wide_deep, experiment: none}
      - {model: scikit_learn, experiment: none}
    params:
      model: choice(forest_blend, lightgbm, wide_deep, scikit_learn)
      model=forest_blend: {search: best_labelled}
      model=lightgbm: {search: lightgbm, experiment: none}
      model=wide_deep: {search: wide_deep, experiment: none}
      model=scikit_learn: {search: scikit_learn, experiment: none}
