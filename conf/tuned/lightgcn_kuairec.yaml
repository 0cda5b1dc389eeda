# Chosen on validation by `recsys tune`.
model: lightgcn
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.0422
trials: 200
minutes: 3.0
settings:
  eval.every: 1
  optim.lr: 0.00586
  optim.l2: 0.000499
  model.layers: 4
