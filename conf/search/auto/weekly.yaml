# @package _global_
defaults:
  - /budget/auto
  - override /experiment: best_weekly
  - override /data: cer_weekly

hydra:
  sweeper:
    presets:
      - {model: lightgbm, experiment: none}
      - {model: hierarchical_nn, experiment: none}
      - {model: svm, experiment: none}
      - {model: os_elm, experiment: none}
      - {model: decision_tree, experiment: none}
      - {model: fuzzy, experiment: none}
      - {model: wide_deep, experiment: none}
      - {model: lstm_wnn, experiment: none}
    params:
      model: choice(change_blend, lightgbm, hierarchical_nn, svm, os_elm, decision_tree, fuzzy, wide_deep, lstm_wnn)
      model=change_blend: {search: best_weekly}
      model=lightgbm: {search: lightgbm, experiment: none}
      model=hierarchical_nn: {search: hierarchical_nn, experiment: none}
      model=svm: {search: svm, experiment: none}
      model=os_elm: {search: os_elm, experiment: none}
      model=decision_tree: {search: decision_tree, experiment: none}
      model=fuzzy: {search: fuzzy, experiment: none}
      model=wide_deep: {search: wide_deep, experiment: none}
      model=lstm_wnn: {search: lstm_wnn, experiment: none}
