# Chosen on validation by `recsys tune`.
model: sigformer
loss: directed_bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.05816
trials: 1
minutes: 2.3
settings:
  model.hops: 3
  model.dislike_weight: 0.2
  loss.dislike_direction: 1.0
  optim.lr: 0.03
  eval.every: 20
  eval.patience: 5
  optim.l2: 0.0001
