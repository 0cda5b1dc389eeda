# Chosen on validation by `recsys tune`.
model: dgcf
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.14175
trials: 11
minutes: 3.0
settings:
  optim.lr: 0.01
  optim.l2: 0.01
  model.layers: 1
  model.correlation_weight: 0.01
