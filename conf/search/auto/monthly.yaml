# @package _global_
defaults:
  - /budget/auto
  - override /experiment: best_monthly
  - override /data: fujian_monthly

data:
  exam: {min_cases: 60}  # as best_monthly has it: every model must sit one exam

hydra:
  sweeper:
    presets:
      - {model: lightgbm, experiment: none}
      - {model: lenet_dnn, experiment: none}
      - {model: wide_deep, experiment: none}
    params:
      model: choice(blend, lightgbm, lenet_dnn, wide_deep)
      model=blend: {search: best_monthly}
      model=lightgbm: {search: lightgbm, experiment: none}
      model=lenet_dnn: {search: lenet_dnn, experiment: none}
      model=wide_deep: {search: wide_deep, experiment: none}
