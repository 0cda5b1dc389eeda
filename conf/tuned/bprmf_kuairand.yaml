# Chosen on validation by `recsys tune`.
model: bprmf
loss: bpr
sampler: uniform
dataset: kuairand
split: 08d439db8d39a79c
select: ndcg@20
validation: 0.050184801349946954
trials: 2
minutes: 2.0
settings:
  optim.lr: 0.01
  optim.l2: 0.03
