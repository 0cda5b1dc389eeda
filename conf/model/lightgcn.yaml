# @package _global_
label: LightGCN
model:
  name: lightgcn
  _target_: recsys.models.lightgcn.LightGCN
  dim: 64
  layers: 3
  init_std: 0.01
search:
  model.layers: [2, 3, 4]
  optim.l2: {low: 0.00003, high: 0.02, log: true}
  optim.lr: {low: 0.01, high: 0.08, log: true}
