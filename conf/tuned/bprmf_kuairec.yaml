# Chosen on validation by `recsys tune`.
model: bprmf
loss: bpr
sampler: uniform
dataset: kuairec
split: 457371656ebd8f33
select: ndcg@20
validation: 0.03497
trials: 107
minutes: 1.5
settings:
  eval.every: 1
  optim.lr: 0.00924
  optim.l2: 0.0981
