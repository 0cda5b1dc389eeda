# Chosen on validation by `recsys tune`.
model: sigformer
loss: directed_bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.14884
trials: 9
minutes: 6.0
settings:
  loss.dislike_direction: 1.0
  optim.l2: 0.0001
  eval.patience: 6
  model.dislike_weight: 0.4
  model.hops: 3
  sampler.negatives: 16
