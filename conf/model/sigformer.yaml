# @package _global_
defaults:
  - override /loss: directed_bpr
label: SIGformer
model:
  name: sigformer
  _target_: recsys.models.sigformer.SIGformer
  dim: 64
  layers: 3
  hops: 3
  eigenvectors: 64
  dislike_weight: 0.2 # α
optim:
  lr: 0.01
  batch_size: all
  l2: 0.0001
trainer:
  max_epochs: 1000
eval:
  every: 20
search:
  optim.l2: {low: 0.00001, high: 0.01, log: true}
  model.dislike_weight: {low: -0.8, high: 0.8}
  loss.dislike_direction: [-0.2, 0.5, 1.0]
  model.hops: [2, 3, 4]
