# Chosen on validation by `recsys tune`.
model: bprmf
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.04871
trials: 34
minutes: 3.0
settings:
  optim.batch_size: 16384
  eval.patience: 5
  optim.lr: 0.0244
  optim.l2: 0.0636
