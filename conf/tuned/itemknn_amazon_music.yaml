# Chosen on validation by `recsys tune`.
model: itemknn
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.152
trials: 126
minutes: 0.8
settings:
  model.neighbours: 100
  model.shrink: 15.1
  model.dislike_weight: 0.584
