# @package _global_
label: WMF
model:
  name: wmf
  _target_: recsys.models.wmf.WMF
  dim: 64
  missing_weight: auto # c, where an observed pair weighs 1; auto: from the graph's density
  ridge: auto # the model chooses on validation
  solver_steps: 3
eval:
  patience: 3
search:
  model.missing_weight: {low: 0.001, high: 1.0, log: true}
  model.ridge: {low: 0.1, high: 100, log: true}
