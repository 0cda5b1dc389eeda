# @package _global_
label: BPRMF
model:
  name: bprmf
  _target_: recsys.models.bprmf.BPRMF
  dim: 64
optim:
  l2: 0.03
search:
  optim.lr: {low: 0.001, high: 0.03, log: true}
  optim.l2: {low: 0.0001, high: 0.1, log: true}
