# Chosen on validation by `recsys tune`.
model: wmf
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.15312
trials: 69
minutes: 0.8
settings:
  model.missing_weight: 0.0232
  model.ridge: 2.49
