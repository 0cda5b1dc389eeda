# Chosen on validation by `recsys tune`.
model: pinsage
loss: margin
sampler: curriculum
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.038
trials: 6
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.patience: 5
  optim.lr: 0.00906
  optim.l2: 0.0155
  loss.gap: 1.84
  model.neighbours: 50
