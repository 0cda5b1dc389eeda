# Chosen on validation by `recsys tune`.
model: neumf
loss: bce
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.03845
trials: 5
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.patience: 5
  optim.lr: 0.00185
  optim.l2: 1.23e-05
  model.dropout: 0.0
