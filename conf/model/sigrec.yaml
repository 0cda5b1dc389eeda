# @package _global_
label: SiGRec
model:
  name: sigrec
  _target_: recsys.models.sigrec.SiGRec
  dim: 64
  layers: 3
  negative_layers: 2
  margin: auto # μ; auto is the paper's 0.9, unless dislikes swamp the likes (docs/models.md)
  sign_weight: auto # η
  omega: 1.0 # ω
  mlp_l2: 0.01 # λ′
  negative_encoder: true
  sign_loss: true
search:
  optim.lr: {low: 0.003, high: 0.03, log: true}
  optim.l2: {low: 0.0001, high: 0.01, log: true}
  model.layers: [2, 3, 4]
  model.margin: [0.3, 0.5, 0.7, 0.9]
  model.sign_weight: {low: 0.01, high: 100, log: true}
  model.mlp_l2: {low: 0.001, high: 0.1, log: true}
