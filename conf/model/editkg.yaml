# @package _global_
defaults:
  - override /loss: full_softmax
label: EditKG
model:
  name: editkg
  _target_: recsys.models.editkg.EditKG
  dim: 64 # of each of the three blocks
  layers: 2
  hidden: [32, 16] # of the gates and the completion model; the authors' [512, 256] needs a GPU
  neighbours: 2 # the most items from which one item takes attributes
  link_threshold: 0.9 # η, for NPMI + cosine_weight · cosine
  cosine_weight: 1.0
  min_common: 3 # users
  gate_threshold: 0.1 # μ
  use_knowledge: true
  generator: true
  deleter: true
  completion: true
  gradient_match: true
  completion_epochs: 10 # before training; then one every third epoch
  completion_prior: 0.0 # not in the paper: above 0, the completion model's logit is added to each gate's
optim:
  lr: 0.003
  l2: 0.0
eval:
  every: 1
search:
  loss.smoothing: [0.5, 0.7, 0.85, 0.95]
  model.link_threshold: {low: 0.6, high: 1.4}
  optim.lr: {low: 0.0005, high: 0.01, log: true}
