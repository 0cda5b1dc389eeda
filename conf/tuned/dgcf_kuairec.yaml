# Chosen on validation by `recsys tune`.
model: dgcf
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.03898
trials: 19
minutes: 1.5
settings:
  eval.every: 1
  optim.lr: 0.00209
  optim.l2: 0.00291
  model.layers: 2
  model.correlation_weight: 0.01
