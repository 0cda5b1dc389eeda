# @package _global_
label: EASE
model:
  name: ease
  _target_: recsys.models.ease.EASE
  ridge: auto # the model chooses on validation
  dislike_weight: auto # 0 is the model as published, on the likes alone
trainer:
  max_epochs: 1
search:
  model.ridge: {low: 5, high: 10000, log: true}
  model.dislike_weight: {low: -0.5, high: 1.0}
