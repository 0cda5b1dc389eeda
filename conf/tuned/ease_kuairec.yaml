# Chosen on validation by `recsys tune`.
model: ease
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04257
trials: 42
minutes: 0.8
settings:
  model.ridge: 923.0
  model.dislike_weight: -0.287
