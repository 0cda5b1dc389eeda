# @package _global_
label: XSimGCL
model:
  name: xsimgcl
  _target_: recsys.models.xsimgcl.XSimGCL
  dim: 64
  layers: 3
  noise: 0.1 # ε
  contrast_layer: 1
  contrast_weight: 0.003 # more can gain a few percent, and ruins it where popularity is most of the signal
  temperature: 0.2
  contrast_edges: 2048 # the authors' batch, within which nodes are each other's negatives
  l2_on: table # or output: the unsquared norms of the final embeddings, as in the authors' code
search:
  optim.l2: {low: 0.00003, high: 0.01, log: true}
  model.noise: [0.05, 0.1, 0.2]
  model.contrast_weight: {low: 0.0005, high: 0.5, log: true}
  model.temperature: {low: 0.1, high: 0.6, log: true}
  optim.lr: {low: 0.005, high: 0.06, log: true}
