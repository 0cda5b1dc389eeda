# Chosen on validation by `recsys tune`.
model: eals
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.15158
trials: 38
minutes: 0.8
settings:
  model.missing_weight: 0.0354
  model.power: 0.67
  model.ridge: 1.82
