# Chosen on validation by `recsys tune`.
model: dgcf
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.05076
trials: 7
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.patience: 5
  optim.lr: 0.00651
  optim.l2: 0.00568
  model.layers: 2
  model.correlation_weight: 0.01
