# Chosen on validation by `recsys tune`.
model: ease
loss: bpr
sampler: uniform
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.05739
trials: 2
minutes: 3.2
settings:
  model.ridge: 119.0
  model.dislike_weight: 0.58
