# @package _global_
defaults:
  - lightgbm
  - _self_
  - override /data: cer_weekly

name: change_blend
model:
  _target_: lightning_modules.ensemble.Ensemble
  before:
    changes: {_target_: lightning_modules.members.changes.CompareWeeks}
    suspects: {_target_: lightning_modules.members.drop_suspects.DropSuspects}
  models:
    network: {_target_: lightning_modules.members.dense_network.DenseNetwork, muon: true}
    trees: {_target_: lightning_modules.boosted_trees.BoostedTrees}
  average: log_odds
  steps: 1500           # of the network that finds each history's change
  finder_share: 0.5     # of the score is that network's own judgement; the two models share the rest
  network_share: 0.25
  weeks_per_history: 5  # that the two models learn from
  honest_weight: 3      # of an honest week, beside a tampered one
  width: 256
  passes: 3             # of the dense network over those
  weight_decay: 0.1
  bfloat16: true        # train the networks in it, on processors that have it built in
  trees: 300
  learning_rate: 0.1
  num_leaves: 48
  min_data_in_leaf: 100
  feature_fraction: 0.1
  bagging_fraction: 0.4
  bagging_freq: 5
  bin_construct_sample_cnt: 20000  # rows that LightGBM sorts to place its bins
  unlabelled_share: 0   # of the uncaught rows: the most suspicious, which are left out of training
data:
  features: history
  variation: 0.25
  draws: 150
  epoch_size: 12000  # customer-weeks in a draw
  honest_changes:
    other_season: 0.4
    sublet: 0.25
    appliance: 0.2
    holiday: 0.1
    move: 0.03
    occupant: 0.06
    panels: 0.02
    outage: 0.05
    hourly: 0.08
    rounded: 0.15
