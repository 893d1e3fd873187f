# @package _global_
defaults:
  - cer_weekly
  - _self_

data:
  _target_: own_detector.CoarseMeters
