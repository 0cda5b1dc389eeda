# Chosen on validation by `recsys tune`.
model: xsimgcl
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.0559
trials: 3
minutes: 3.0
settings:
  optim.lr: 0.003
  eval.patience: 3
  optim.l2: 0.000378
  model.noise: 0.1
  model.contrast_weight: 0.00912
  model.temperature: 0.181
