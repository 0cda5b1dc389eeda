# Chosen on validation by `recsys tune`.
model: neumf
loss: bce
sampler: uniform
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.12831
trials: 11
minutes: 3.0
settings:
  optim.lr: 0.00537
  optim.l2: 0.0222
  model.dropout: 0.2
