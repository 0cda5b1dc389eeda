# Chosen on validation by `recsys tune`.
model: pinsage
loss: margin
sampler: curriculum
dataset: amazon_music
split: 06825daedadb99ee
select: ndcg@20
validation: 0.09221
trials: 5
minutes: 3.0
settings:
  optim.lr: 0.0026
  optim.l2: 0.068
  loss.gap: 0.239
  model.neighbours: 20
