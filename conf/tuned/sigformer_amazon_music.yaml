# Chosen on validation by `recsys tune`.
model: sigformer
loss: directed_bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.14702
trials: 14
minutes: 3.0
settings:
  model.hops: 3
  model.dislike_weight: 0.0
  optim.lr: 0.03
  eval.every: 10
  eval.patience: 4
  optim.l2: 0.0001
  loss.dislike_direction: 1.0
