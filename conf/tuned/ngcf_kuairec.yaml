# Chosen on validation by `recsys tune`.
model: ngcf
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.01953
trials: 18
minutes: 1.5
settings:
  eval.every: 1
  optim.lr: 0.00906
  optim.l2: 0.00438
  model.message_dropout: 0.0
  model.node_dropout: 0.1
