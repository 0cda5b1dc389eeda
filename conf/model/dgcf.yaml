# @package _global_
label: DGCF
model:
  name: dgcf
  _target_: recsys.models.dgcf.DGCF
  dim: 64
  layers: 1
  factors: 4
  iterations: 2
  correlation_weight: 0.01
  correlation_sample: 128 # edges of each batch whose users and items enter the distance correlation
optim:
  lr: 0.015
  l2: 0.02
search:
  optim.l2: {low: 0.0001, high: 0.05, log: true}
  model.layers: [1, 2]
  model.correlation_weight: [0.0, 0.01, 0.1]
  optim.lr: {low: 0.005, high: 0.05, log: true}
