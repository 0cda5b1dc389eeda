# Chosen on validation by `recsys tune`.
model: siren
loss: signed_bpr
sampler: popularity
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.05102
trials: 3
minutes: 4.0
settings:
  model.layers: 4
  optim.lr: 0.02
  optim.batch_size: 16384
  eval.every: 4
  eval.patience: 8
  optim.l2: 0.0025
