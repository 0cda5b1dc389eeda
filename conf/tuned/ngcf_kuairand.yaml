# Chosen on validation by `recsys tune`.
model: ngcf
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.04456
trials: 2
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.patience: 5
  optim.lr: 0.00174
  optim.l2: 0.0145
  model.message_dropout: 0.1
  model.node_dropout: 0.3
