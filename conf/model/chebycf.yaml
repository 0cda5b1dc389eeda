# @package _global_
# auto: the model chooses on validation.
label: ChebyCF
model:
  name: chebycf
  _target_: recsys.models.chebycf.ChebyCF
  order: 8 # K
  flatness: auto # φ
  rank: auto # η
  ideal_weight: auto # α
  degree_power: auto # β
  dislike_weight: 0.0 # DualSpectralCF has 0.5
  dislike_coupling: 0.0 # and 0.1
trainer:
  max_epochs: 1
search:
  model.dislike_weight: {low: -0.5, high: 1.0}
  model.dislike_coupling: {low: -0.5, high: 0.5}
