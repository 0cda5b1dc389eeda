# Chosen on validation by `recsys tune`.
model: ngcf
loss: bpr
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.13798
trials: 5
minutes: 3.0
settings:
  optim.lr: 0.003
  optim.l2: 0.01
  model.message_dropout: 0.1
  model.node_dropout: 0.0
