# Chosen on validation by `recsys tune`.
model: wmf
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04276
trials: 156
minutes: 0.8
settings:
  model.missing_weight: 0.019
  model.ridge: 5.32
