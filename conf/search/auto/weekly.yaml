# @package _global_
defaults:
  - /budget/auto
  - override /model: lightgbm
  - override /data: cer_weekly

hydra:
  sweeper:
    presets:
      - {model: blend, experiment: best_weekly}
      - {model: hierarchical_nn}
      - {model: svm}
      - {model: os_elm}
      - {model: decision_tree}
      - {model: fuzzy}
      - {model: wide_deep}
      - {model: lstm_wnn}
    params:
      model: choice(lightgbm, blend, hierarchical_nn, svm, os_elm, decision_tree, fuzzy, wide_deep, lstm_wnn)
      model=blend: {experiment: best_weekly, search: best_weekly}
      model=lightgbm: {search: lightgbm}
      model=hierarchical_nn: {search: hierarchical_nn}
      model=svm: {search: svm}
      model=os_elm: {search: os_elm}
      model=decision_tree: {search: decision_tree}
      model=fuzzy: {search: fuzzy}
      model=wide_deep: {search: wide_deep}
      model=lstm_wnn: {search: lstm_wnn}
