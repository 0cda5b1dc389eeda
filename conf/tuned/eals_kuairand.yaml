# Chosen on validation by `recsys tune`.
model: eals
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.05526
trials: 13
minutes: 0.8
settings:
  model.missing_weight: 0.0105
  model.power: 0.0442
  model.ridge: 7.88
