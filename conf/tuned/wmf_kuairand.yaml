# Chosen on validation by `recsys tune`.
model: wmf
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.05677
trials: 19
minutes: 0.8
settings:
  model.missing_weight: 0.00355
  model.ridge: 3.08
