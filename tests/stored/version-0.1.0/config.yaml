model:
  name: sigrec
  _target_: recsys.models.sigrec.SiGRec
  dim: 4
  layers: 3
  negative_layers: 2
  margin: auto
  sign_weight: auto
  omega: 1.0
  mlp_l2: 0.01
  negative_encoder: true
  sign_loss: true
dataset:
  name: synthetic_demo
  path: null
  threshold: 4.0
  format: auto
  columns:
    user: null
    item: null
    value: null
    time: null
  header: null
  separator: null
  decimal: null
  encoding: utf-8
  time_format: null
  labels: null
  core: null
  path_core: 0
  keep_overlap: false
  fold: null
  layouts: []
  download: true
  url: null
  checksum: null
  rows: null
  terms: null
  note: null
  stand_in: demo
  subset: null
  subsets: null
  watch_ratio: null
  generate:
    users: 40
    items: 60
    edges: 400
    dislike_share: 0.3
    topics: 3
    ratings: true
    scale: 1.0
    seed: 0
  knowledge: null
split:
  name: auto
  valid: 0.1
  test: 0.2
  seed: 0
graph:
  threshold: null
  edges: likes
  backend: auto
sampler:
  name: uniform
  _target_: recsys.sampling.uniform.UniformSampler
  negatives: 1
  positives: edges
loss:
  name: bpr
  _target_: recsys.losses.pairwise.BPR
optim:
  name: adam
  lr: 0.01
  batch_size: 4096
  l2: 0.001
trainer:
  max_epochs: 4
  accelerator: auto
  devices: 1
  num_nodes: 1
  gradient_clip_val: null
  limit_train_batches: null
  threads: null
  checkpoint_seconds: 5.0
eval:
  k:
  - 10
  - 15
  - 20
  select: ndcg@20
  every: 2
  patience: 10
  mask_valid: true
  mask_dislikes: true
  batch_size: null
seed: 0
refit: false
tuned: true
search:
  optim.lr:
    low: 0.003
    high: 0.03
    log: true
  optim.l2:
    low: 0.0001
    high: 0.01
    log: true
  model.layers:
  - 2
  - 3
  - 4
  model.margin:
  - 0.3
  - 0.5
  - 0.7
  - 0.9
  model.sign_weight:
    low: 0.01
    high: 10.0
    log: true
  model.mlp_l2:
    low: 0.001
    high: 0.1
    log: true
tune:
  trials: null
  minutes: null
  prune: true
data_dir: data
cache_dir: null
run_dir: null
tracking:
  uri: null
  experiment: recsys
overrides:
- dataset=demo
- model=sigrec
- dataset.generate.users=40
- dataset.generate.items=60
- dataset.generate.edges=400
- dataset.generate.topics=3
- trainer.max_epochs=4
- model.dim=4
- tracking.uri=None
config_dirs: []
