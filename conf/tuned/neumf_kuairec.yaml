# Chosen on validation by `recsys tune`.
model: neumf
loss: bce
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04246
trials: 17
minutes: 1.5
settings:
  eval.every: 1
  optim.lr: 0.003
  optim.l2: 0.01
  model.dropout: 0.0
