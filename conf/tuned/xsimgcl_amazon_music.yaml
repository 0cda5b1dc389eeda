# Chosen on validation by `recsys tune`.
model: xsimgcl
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.15478
trials: 13
minutes: 3.0
settings:
  optim.lr: 0.003
  model.noise: 0.1
  model.contrast_weight: 0.1
  optim.batch_size: 2048
  optim.l2: 0.001
  model.temperature: 0.2
