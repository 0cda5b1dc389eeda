# @package _global_
defaults:
  - override /sampler: popularity
  - override /loss: signed_bpr
label: SiReN
model:
  name: siren
  _target_: recsys.models.siren.SiReN
  dim: 64
  layers: 4
  dropout: 0.5
  l2_negatives: 40 # the authors' objective, of which fewer negatives are a sample
sampler:
  negatives: 8
optim:
  lr: 0.03
  least_epochs: 40 # its validation score swings by a fifth, which hides its slow climb
  l2: 0.0025 # the authors' 0.05, for a loss that is a mean over the 40 negatives and an L2 that is halved
search:
  optim.l2: {low: 0.0002, high: 0.01, log: true}
  model.layers: [2, 3, 4]
  optim.lr: {low: 0.01, high: 0.08, log: true}
