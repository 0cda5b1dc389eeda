# @package _global_
defaults:
  - override /loss: bce
label: DFGNN
model:
  name: dfgnn
  _target_: recsys.models.dfgnn.DFGNN
  dim: 64
  layers: 2
  contrast_weight: 1.0 # w
  temperature: 0.5 # τ
  contrast_items: 512 # the authors' batch
sampler:
  negatives: 4
optim:
  lr: 0.02
  l2: 0.01
search:
  optim.l2: {low: 0.0001, high: 0.1, log: true}
  model.contrast_weight: {low: 0.01, high: 3, log: true}
  model.temperature: {low: 0.05, high: 1.0, log: true}
  optim.lr: {low: 0.003, high: 0.04, log: true}
