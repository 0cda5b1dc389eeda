# @package _global_
defaults:
  - sigrec
  - _self_
label: SiGRec w/o sign loss
model:
  name: sigrec_no_sign_loss
  sign_loss: false
tuned: sigrec
search:
  model.margin: null
  model.sign_weight: null
