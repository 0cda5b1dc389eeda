# @package _global_
defaults:
  - override /sampler: popularity
  - override /loss: signed_bpr
# The authors' loss sums over the 40 negatives, and ours is their mean, so their weights are divided by 40.
label: LSGRec
model:
  name: lsgrec
  _target_: recsys.models.lsgrec.LSGRec
  dim: 64
  layers: 2
  rating_weight: 0.025
  orthogonality_weight: 0.025
sampler:
  negatives: 40
optim:
  lr: 0.015
  l2: 0.0025
search:
  optim.l2: {low: 0.0002, high: 0.01, log: true}
  model.layers: [2, 3, 4]
  optim.lr: {low: 0.005, high: 0.05, log: true}
