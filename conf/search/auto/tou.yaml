# @package _global_
defaults:
  - /budget/auto
  - override /experiment: best_tou
  - override /data: tou_diff

hydra:
  sweeper:
    presets:
      - {model: lightgbm, experiment: none}
      - {model: multi_column, experiment: none}
    params:
      model: choice(forecast_blend, lightgbm, multi_column)
      model=forecast_blend: {search: best_tou}
      model=lightgbm: {search: lightgbm, experiment: none}
      model=multi_column: {search: multi_column, experiment: none}
