# @package _global_
label: SiGRec
model:
  name: sigrec
  _target_: recsys.models.sigrec.SiGRec
  dim: 64
  layers: 4
  negative_layers: 1
  negative_mean: false
  mlp: prelu_tanh
  dropout: 0.5
  margin: 0.9 # μ
  sampled_margin: 0.9 # μ′
  sign_weight: 0.1 # η
  omega: 200.0 # ω
  balance_signs: true
  l2_on: table
  mlp_l2: 0.01 # λ′
  init: xavier
  negative_encoder: true
  sign_loss: true
optim:
  lr: 0.04
  l2: 0.002
search:
  optim.l2: {low: 0.0001, high: 0.01, log: true}
  model.layers: [2, 3, 4]
  model.margin: [0.5, 0.7, 0.9]
  model.sign_weight: {low: 0.01, high: 3, log: true}
  model.mlp_l2: {low: 0.001, high: 0.1, log: true}
  optim.lr: {low: 0.01, high: 0.08, log: true}
