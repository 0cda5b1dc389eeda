# Chosen on validation by `recsys tune`.
model: xsimgcl
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04092
trials: 38
minutes: 3.0
settings:
  optim.lr: 0.003
  eval.every: 1
  optim.l2: 0.000102
  model.noise: 0.1
  model.contrast_weight: 0.000778
  model.temperature: 0.191
