# Chosen on validation by `recsys tune`.
model: ease
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.16026
trials: 111
minutes: 0.8
settings:
  model.ridge: 41.8
  model.dislike_weight: 0.592
