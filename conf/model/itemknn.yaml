# @package _global_
label: ItemKNN
model:
  name: itemknn
  _target_: recsys.models.itemknn.ItemKNN
  neighbours: auto # the model chooses on validation
  shrink: auto
  dislike_weight: auto # 0 is the usual model, on the likes alone
trainer:
  max_epochs: 1
search:
  model.dislike_weight: {low: -0.5, high: 1.0}
  model.shrink: {low: 0.1, high: 1000, log: true}
  model.neighbours: [20, 50, 100, 200, 500, 1000, 2000]
