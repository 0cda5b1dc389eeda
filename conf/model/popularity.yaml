# @package _global_
label: Popularity
model:
  name: popularity
  _target_: recsys.models.popularity.Popularity
trainer:
  max_epochs: 1
