# @package _global_
defaults:
  - /budget/auto
  - override /model: lightgbm
  - override /data: fujian_monthly

data:
  exam: {min_cases: 60}  # as best_monthly has it: every model must sit one exam

hydra:
  sweeper:
    presets:
      - {model: blend, experiment: best_monthly}
      - {model: lenet_dnn}
      - {model: wide_deep}
    params:
      model: choice(lightgbm, blend, lenet_dnn, wide_deep)
      model=blend: {experiment: best_monthly, search: best_monthly}
      model=lightgbm: {search: lightgbm}
      model=lenet_dnn: {search: lenet_dnn}
      model=wide_deep: {search: wide_deep}
