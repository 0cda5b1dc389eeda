# @package _global_
label: NGCF
model:
  name: ngcf
  _target_: recsys.models.ngcf.NGCF
  dim: 64
  layers: 3
  message_dropout: 0.1
  node_dropout: 0.0
optim:
  lr: 0.03
  shared_factor: 0.1
  l2: 0.02
search:
  optim.l2: {low: 0.0001, high: 0.1, log: true}
  model.message_dropout: [0.0, 0.1, 0.3]
  model.node_dropout: [0.0, 0.1, 0.3]
  optim.lr: {low: 0.01, high: 0.08, log: true}
