# Chosen on validation by `recsys tune`.
model: eals
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.0413
trials: 71
minutes: 0.8
settings:
  model.missing_weight: 0.00141
  model.power: 0.725
  model.ridge: 5.92
