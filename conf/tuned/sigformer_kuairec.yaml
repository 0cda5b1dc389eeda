# Chosen on validation by `recsys tune`.
model: sigformer
loss: directed_bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.04007
trials: 4
minutes: 3.1
settings:
  model.hops: 6
  model.dislike_weight: -0.8
  loss.dislike_direction: -0.2
  optim.lr: 0.03
  eval.every: 5
  eval.patience: 4
  optim.l2: 0.000178
