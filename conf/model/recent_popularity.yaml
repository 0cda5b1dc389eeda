# @package _global_
label: Recent popularity
model:
  name: recent_popularity
  _target_: recsys.models.recent_popularity.RecentPopularity
  half_life: auto # the model chooses on validation
trainer:
  max_epochs: 1
