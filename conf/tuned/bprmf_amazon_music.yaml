# Chosen on validation by `recsys tune`.
model: bprmf
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.14292
trials: 72
minutes: 3.0
settings:
  optim.lr: 0.00651
  optim.l2: 0.0133
