# @package _global_
defaults:
  - lightgcn
  - _self_
label: LightGCN-128
model:
  name: lightgcn_wide
  dim: 128
tuned: lightgcn
