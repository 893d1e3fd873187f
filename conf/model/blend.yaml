# @package _global_
defaults:
  - lightgbm
  - _self_

name: blend
model:
  _target_: lightning_modules.blend.Blend
  width: 256
  passes: 5            # of the network over the samples
  weight_decay: 0.1
  unlabelled_share: 0
