# Chosen on validation by `recsys tune`.
model: itemknn
loss: bpr
sampler: uniform
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.05375
trials: 29
minutes: 2.6
settings:
  model.neighbours: 1000
  model.shrink: 25.6
  model.dislike_weight: 0.458
