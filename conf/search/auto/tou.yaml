# @package _global_
defaults:
  - /budget/auto
  - override /model: lightgbm
  - override /data: tou_diff

hydra:
  sweeper:
    presets:
      - {model: forecast_blend, experiment: best_tou}
      - {model: multi_column}
    params:
      model: choice(lightgbm, forecast_blend, multi_column)
      model=forecast_blend: {experiment: best_tou, search: best_tou}
      model=lightgbm: {search: lightgbm}
      model=multi_column: {search: multi_column}
