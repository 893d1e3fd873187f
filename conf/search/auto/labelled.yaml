# @package _global_
defaults:
  - /budget/auto
  - override /model: lightgbm
  - override /data: labelled

hydra:
  sweeper:
    presets:
      - {model: forest_blend, experiment: best_labelled}
      - {model: wide_deep}
      - {model: scikit_learn}
    params:
      model: choice(lightgbm, forest_blend, wide_deep, scikit_learn)
      model=forest_blend: {experiment: best_labelled, search: best_labelled}
      model=lightgbm: {search: lightgbm}
      model=wide_deep: {search: wide_deep}
      model=scikit_learn: {search: scikit_learn}
