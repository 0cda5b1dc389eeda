# Chosen on validation by `recsys tune`.
model: wmf
loss: bpr
sampler: uniform
dataset: epinions
split: 20e7297abbba6afd
select: ndcg@20
validation: 0.04762
trials: 15
minutes: 2.5
settings:
  model.missing_weight: 0.05
  model.ridge: 3.0
