# Chosen on validation by `recsys tune`.
model: sgl
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.05064
trials: 3
minutes: 3.1
settings:
  eval.every: 1
  eval.patience: 3
  optim.l2: 0.001
  model.drop_rate: 0.3
  model.contrast_weight: 0.02
  model.temperature: 0.3
