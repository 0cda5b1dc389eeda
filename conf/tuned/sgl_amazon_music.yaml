# Chosen on validation by `recsys tune`.
model: sgl
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.14698
trials: 4
minutes: 3.0
settings:
  optim.l2: 0.001
  model.drop_rate: 0.3
  model.contrast_weight: 0.02
  model.temperature: 0.3
