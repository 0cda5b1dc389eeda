# Chosen on validation by `recsys tune`.
model: itemknn
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.03624
trials: 40
minutes: 0.8
settings:
  model.neighbours: 1000
  model.shrink: 939.0
  model.dislike_weight: 0.0818
