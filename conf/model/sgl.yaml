# @package _global_
label: SGL
model:
  name: sgl
  _target_: recsys.models.sgl.SGL
  dim: 64
  layers: 3
  augmentation: edge_drop # or node_drop, random_walk
  drop_rate: 0.1
  contrast_weight: 0.0045
  temperature: 0.179
  contrast_edges: 2048 # each is contrasted with every node, so more would make a step quadratic
  init: normal # or xavier, as in the authors' code
optim:
  l2: 0.0015
search:
  optim.l2: {low: 0.00003, high: 0.01, log: true}
  model.drop_rate: [0.1, 0.3, 0.5]
  model.contrast_weight: {low: 0.002, high: 0.5, log: true}
  model.temperature: {low: 0.15, high: 1.0, log: true}
