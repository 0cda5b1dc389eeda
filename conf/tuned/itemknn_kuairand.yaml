# Chosen on validation by `recsys tune`.
model: itemknn
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.06533
trials: 45
minutes: 0.8
settings:
  model.neighbours: 1000
  model.shrink: 22.6
  model.dislike_weight: 0.937
