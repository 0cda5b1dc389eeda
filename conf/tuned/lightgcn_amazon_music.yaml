# Chosen on validation by `recsys tune`.
model: lightgcn
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.14708
trials: 44
minutes: 3.0
settings:
  optim.lr: 0.00784
  optim.l2: 0.00197
  model.layers: 3
