# Chosen on validation by `recsys tune`.
model: siren
loss: signed_bpr
sampler: popularity
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.044
trials: 7
minutes: 15.1
settings:
  model.layers: 4
  optim.batch_size: 16384
  trainer.max_epochs: 60
  eval.every: 1
  eval.patience: 20
  optim.lr: 0.0289
  optim.l2: 0.00534
