# @package _global_
label: eALS
model:
  name: eals
  _target_: recsys.models.eals.EALS
  dim: 64
  missing_weight: auto # the mean of c_i; the paper's c₀ is this times the number of items
  power: 0.25
  ridge: auto # both are chosen as WMF's are
eval:
  patience: 3
search:
  model.missing_weight: {low: 0.001, high: 1.0, log: true}
  model.power: {low: 0.0, high: 0.75}
  model.ridge: {low: 0.1, high: 100, log: true}
