# Chosen on validation by `recsys tune`.
model: ease
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.06265
trials: 23
minutes: 0.8
settings:
  model.ridge: 374.0
  model.dislike_weight: 0.828
