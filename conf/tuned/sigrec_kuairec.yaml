# Chosen on validation by `recsys tune`.
model: sigrec
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04211
trials: 48
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.every: 1
  optim.lr: 0.0269
  optim.l2: 0.0038
  model.layers: 3
  model.margin: 0.5
  model.sign_weight: 13.4
  model.mlp_l2: 0.00262
