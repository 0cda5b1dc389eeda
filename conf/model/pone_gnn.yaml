# @package _global_
defaults:
  - override /sampler: popularity
  - override /loss: signed_bpr
# The authors' loss sums over the 40 negatives, and ours is their mean, so their weights are divided by 40.
label: Pone-GNN
model:
  name: pone_gnn
  _target_: recsys.models.pone_gnn.PoneGNN
  dim: 64
  layers: 4
  dislike_every: 1 # the authors have 10, which on small data leaves the filter untrained
  contrast_weight: 0.025
  dislike_filter: true
sampler:
  negatives: 40
optim:
  lr: 0.04
  l2: 0.0025
search:
  optim.l2: {low: 0.0002, high: 0.01, log: true}
  model.layers: [2, 3, 4]
  optim.lr: {low: 0.005, high: 0.05, log: true}
