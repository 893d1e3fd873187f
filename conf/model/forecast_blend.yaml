# @package _global_
defaults:
  - lightgbm
  - _self_
  - override /data: tou_diff

name: forecast_blend
model:
  _target_: lightning_modules.ensemble.Ensemble
  before:
    forecast: {_target_: lightning_modules.members.forecast.ForecastDepartures}
  models:
    networks: {_target_: lightning_modules.members.causes.CauseNetworks}
    trees: {_target_: lightning_modules.members.causes.CauseTrees}
  forecasters: 2
  forecast_steps: 2000
  networks: 6
  width: 128
  steps: 2500          # of each network
  weight_decay: 0.168
  bfloat16: true       # train the networks in it, on processors that have it built in
  enough_events: 100   # recorded, of each cause, for them to overrule the injected ones
  cause_weight: 0.654  # above 1, a cause is named while a normal month is still likelier
  trees: 300
  learning_rate: 0.04
  num_leaves: 12
  min_data_in_leaf: 20
  feature_fraction: 0.312
  lambda_l2: 5
data:
  features: history
  epoch_size: 600000
  injection: {copies: 12, rate: 0.384, weight: 1.6}
