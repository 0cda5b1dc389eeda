# @package _global_
defaults:
  - override /loss: margin
  - override /sampler: curriculum
label: PinSAGE
model:
  name: pinsage
  _target_: recsys.models.pinsage.PinSAGE
  dim: 64
  layers: 2
  neighbours: 50
  walks: 200
  hops: 2
  use_features: true # those of dataset.items and dataset.users, where there are any
optim:
  lr: 0.01
  least_epochs: 30 # its score pauses at the level of popularity
  l2: 0.1
search:
  optim.l2: {low: 0.0001, high: 1.0, log: true}
  loss.gap: {low: 0.1, high: 2.0, log: true}
  model.neighbours: [5, 10, 20, 50]
  optim.lr: {low: 0.003, high: 0.04, log: true}
