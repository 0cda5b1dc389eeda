# Chosen on validation by `recsys tune`.
model: sigrec
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.1571
trials: 22
minutes: 3.0
settings:
  optim.lr: 0.01
  optim.l2: 0.001
  model.layers: 3
  model.margin: 0.9
  model.sign_weight: 0.1
  model.mlp_l2: 0.01
