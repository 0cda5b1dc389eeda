# Chosen on validation by `recsys tune`.
model: siren
loss: signed_bpr
sampler: popularity
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.15278
trials: 14
minutes: 3.0
settings:
  eval.patience: 8
  optim.lr: 0.02
  optim.l2: 0.0025
  model.layers: 4
