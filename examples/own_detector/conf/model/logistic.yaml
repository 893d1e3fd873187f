# @package _global_
defaults:
  - override /data: coarse_meters

name: logistic
model:
  _target_: own_detector.Logistic
  learning_rate: 0.03
data:
  features: hand
