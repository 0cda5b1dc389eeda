# Chosen on validation by `recsys tune`.
model: pinsage
loss: margin
sampler: curriculum
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.03031
trials: 19
minutes: 1.5
settings:
  eval.every: 1
  optim.lr: 0.000572
  optim.l2: 0.00245
  loss.gap: 1.85
  model.neighbours: 10
