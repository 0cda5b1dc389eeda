# @package _global_
defaults:
  - override /loss: bce
label: NeuMF
model:
  name: neumf
  _target_: recsys.models.neumf.NeuMF
  dim: 64 # of each tower's embeddings
  product_dim: null # another width for the product tower's
  hidden: [32, 16, 8]
  dropout: 0.0
sampler:
  negatives: 4
optim:
  lr: 0.015
  shared_factor: 0.1
  least_epochs: 24 # its score pauses at the level of popularity
  l2: 0.02
search:
  optim.l2: {low: 0.00001, high: 0.1, log: true}
  model.dropout: [0.0, 0.2, 0.5]
  optim.lr: {low: 0.002, high: 0.04, log: true}
