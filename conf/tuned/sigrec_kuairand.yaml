# Chosen on validation by `recsys tune`.
model: sigrec
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.06244
trials: 8
minutes: 4.0
settings:
  model.layers: 4
  model.margin: 0.9
  model.sign_weight: 0.1
  optim.lr: 0.01
  optim.batch_size: 16384
  eval.patience: 8
  optim.l2: 0.00126
  model.mlp_l2: 0.0261
