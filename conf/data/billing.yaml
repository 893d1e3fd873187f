# @package _global_
defaults:
  - override /objective: auroc

objective:
  min_dr: 0.5  # real labels are scarce and noisy
  map_at: [100, 200]
monitor: auroc
data:
  _target_: datamodules.billing.module.BillingData
  simulator: {customers: 4000, months: 72, seed: 0, dated: true, traces: true}
  weighting: 0  # 0 to 1: how far the labelled customers are weighed towards all customers
  exam:
    margin_days: 30  # between a history's end and its catch, whose date may be that of the paperwork
