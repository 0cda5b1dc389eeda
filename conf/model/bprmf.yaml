# @package _global_
label: BPRMF
model:
  name: bprmf
  _target_: recsys.models.bprmf.BPRMF
  dim: 64
  init_std: 0.01 # from small values the broad tastes are learnt first, which is all that some data holds
optim:
  lr: 0.015
  l2: 0.03
search:
  optim.l2: {low: 0.0001, high: 0.1, log: true}
  optim.lr: {low: 0.005, high: 0.06, log: true}
