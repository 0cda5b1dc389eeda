# Chosen on validation by `recsys tune`.
model: lightgcn
loss: bpr
sampler: uniform
dataset: yelp_hin
split: 58892287375b08e2
select: ndcg@20
validation: 0.05202
trials: 20
minutes: 5.0
settings:
  optim.batch_size: 16384
  eval.every: 4
  eval.patience: 4
  optim.lr: 0.0212
  optim.l2: 0.00351
  model.layers: 4
