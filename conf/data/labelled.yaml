# @package _global_
defaults:
  - override /objective: auroc

objective:
  min_dr: 0.5  # real labels are scarce and noisy
  map_at: [100, 200]
monitor: auroc
data:
  _target_: datamodules.labelled.module.LabelledData
  simulator: {customers: 4000, days: 364, seed: 0, missing: 0.05}
  window: null  # how many of the latest days or months the model reads; null: all
  weighting: 0  # 0 to 1: how far the labelled customers are weighed towards all customers
  exam:
    margin_days: 30  # between a series' end and a dated catch, whose date may be that of the paperwork
