# @package _global_
defaults:
  - sigrec
  - _self_
label: SiGRec w/o negative encoder
model:
  name: sigrec_no_negative_encoder
  negative_encoder: false
tuned: sigrec
search:
  model.mlp_l2: null
