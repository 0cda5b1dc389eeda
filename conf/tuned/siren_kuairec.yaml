# Chosen on validation by `recsys tune`.
model: siren
loss: signed_bpr
sampler: popularity
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04147
trials: 14
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.every: 1
  eval.patience: 5
  optim.lr: 0.00752
  optim.l2: 0.00461
  model.layers: 2
