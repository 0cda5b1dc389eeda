# Chosen on validation by `recsys tune`.
model: sgl
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04066
trials: 12
minutes: 1.5
settings:
  eval.every: 1
  optim.l2: 0.000285
  model.drop_rate: 0.1
  model.contrast_weight: 0.00444
  model.temperature: 0.51
