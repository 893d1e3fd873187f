# @package _global_
defaults:
  - override /model: change_blend
  - override /data: cer_weekly

name: best_weekly
data:
  tampering:
    rate: 0.3
    shares:
      scale: 0.1
      bypass: 0.02
      random_scale: 0.04
      random_mean: 0.02
      flatten: 0.01
      reverse: 0.07
      curve: 0.14
      appliances: 0.08
      noise: 0.06
      hours: 0.11
      spells: 0.11
      gradual: 0.07
      moved: 0.05
      smoothed: 0.04
      copied: 0.04
      mixed: 0.04
      arbitrary: 0.15
