# @package _global_
defaults:
  - lightgcn
  - _self_
model:
  name: lightgcn_wide
  dim: 128
tuned: lightgcn
