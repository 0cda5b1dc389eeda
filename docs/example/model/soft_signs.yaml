# @package _global_
model:
  name: soft_signs
  _target_: soft_signs.SoftSigns
  dim: 64
  layers: 2
  dislike_weight: 0.5
  restraint: 0.1
optim:
  l2: 0.001
search:
  model.dislike_weight: {low: 0.0, high: 1.0}
  model.layers: [1, 2, 3]
