# @package _global_
defaults:
  - lightgbm
  - _self_

name: blend
model:
  _target_: lightning_modules.ensemble.Ensemble
  before:
    suspects: {_target_: lightning_modules.members.drop_suspects.DropSuspects}
  models:
    network: {_target_: lightning_modules.members.dense_network.DenseNetwork}
    trees: {_target_: lightning_modules.boosted_trees.BoostedTrees}
  average: log_odds
  width: 256
  passes: 5            # of the network over the samples
  weight_decay: 0.1
  bfloat16: true       # train the network in it, on processors that have it built in
  bin_construct_sample_cnt: 20000  # rows that LightGBM sorts to place its bins
  unlabelled_share: 0  # of the uncaught rows: the most suspicious, which are left out of training
  hidden_odds: 0       # uncaught thieves' rows for each theft row. An uncaught row then weighs its chance of being honest
