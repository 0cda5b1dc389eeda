# @package _global_
label: EASE
model:
  name: ease
  _target_: recsys.models.ease.EASE
  ridge: 250.0
  dislike_weight: 0.0 # what a dislike counts for, where a like counts 1
trainer:
  max_epochs: 1
search:
  model.ridge: {low: 5, high: 10000, log: true}
  model.dislike_weight: {low: -0.5, high: 1.0}
