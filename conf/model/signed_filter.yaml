# @package _global_
# auto: the model chooses on validation. docs/models.md explains each setting.
label: Signed filter
model:
  name: signed_filter
  _target_: recsys.models.signed_filter.SignedFilter
  dislike_weight: auto # w
  rank: auto # k
  spectrum_power: auto # p
  tail_weight: auto # t
  tail_curve: auto # κ
  history_power: auto # h
  popularity_power: auto # c
  like_rate_power: auto # q
  prior_weight: auto # β
  half_life: auto # it and γ are used only under a split by time
  trend_power: auto # γ
  user_bias: true
  max_rank: 256
  user_power: 0.25 # a
  item_power: 0.4 # b
trainer:
  max_epochs: 1
search: # each takes a decomposition of its own, so they are left to `tune`
  model.user_power: [0.15, 0.25, 0.35, 0.5]
  model.item_power: [0.2, 0.3, 0.4, 0.5]
