# Chosen on validation by `recsys tune`.
model: siren
loss: signed_bpr
sampler: popularity
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.04336
trials: 3
minutes: 8.2
settings:
  optim.batch_size: 16384
  eval.every: 5
  eval.patience: 3
  optim.lr: 0.0131
  optim.l2: 0.00335
  model.layers: 3
