# Chosen on validation by `recsys tune`.
format: 2
model: neumf
loss: bce
sampler: uniform
dataset: amazon_book_part
split: '7682874499113760'
select: ndcg@20
validation: 0.03228715591801372
trials: 3
minutes: 15.4
settings:
  optim.l2: 0.00317
  model.dropout: 0.0
  optim.lr: 0.015
target: recsys.models.neumf.NeuMF
defaults:
  model.dim: 64
  model.product_dim: null
  model.hidden:
  - 32
  - 16
  - 8
  graph.threshold: null
  graph.edges: likes
  graph.backend: auto
  graph.precision: auto
  sampler.negatives: 4
  sampler.positives: edges
  optim.name: adam
  optim.batch_size: auto
  optim.schedule: plateau
  optim.shared_factor: 0.1
  optim.least_epochs: 24
  optim.milestones: []
  optim.gamma: 0.2
  optim.beta2: 0.95
  optim.eps: 1.0e-10
  trainer.max_epochs: 500
  trainer.precision: 32-true
  trainer.gradient_clip_val: null
  trainer.limit_train_batches: null
  trainer.compile: false
  eval.select: ndcg@20
  eval.max_dislike_rate: null
  eval.every: auto
  eval.sample: 4000
  eval.patience: 10
