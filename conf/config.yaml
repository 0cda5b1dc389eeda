defaults:
  - _self_
  - tracking: default
  - trainer: default
  - callbacks: none
  - logger: none
  - split: auto
  - loss: bpr
  - sampler: uniform
  - dataset: demo
  - model: sigrec
  - override hydra/sweeper: recsys
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

label: null # the model's name in tables and plots; null: model.name
seed: 0
refit: false # choose the epoch on validation, then retrain on train plus validation
tuned: true # apply conf/tuned/ where it was chosen on this very split; or false, paper, or a model to borrow from

data_dir: ${oc.env:RECSYS_DATA_DIR,data}
cache_dir: ${oc.env:RECSYS_CACHE_DIR,null} # null: the user's cache folder
run_dir: null # null: a new folder under outputs/

# Each file of dataset/ changes some of these. docs/data.md explains them.
dataset:
  name: null
  title: null # in tables and plots; null: the name
  path: null
  threshold: null
  format: auto
  columns: {user: null, item: null, value: null, time: null, like: null, dislike: null, clock: null}
  parts: {train: null, valid: null, test: null}
  sheet: null
  header: null
  separator: null
  decimal: null
  encoding: utf-8
  time_format: null
  labels: null
  unrated: null # values that mean no rating, such as [0]; []: there are none
  core: null
  path_core: 0
  keep_overlap: false
  min_shared: 0.03 # the least share of a held-out part's users, and of its items, that must be in train
  fold: null
  layouts: []
  download: true
  url: null # an address, or a list of mirrors
  checksum: null
  rows: null
  terms: null
  note: null
  stand_in: demo
  subset: null
  subsets: null
  watch_ratio: null
  generate: null
  knowledge: null
  knowledge_links: null
  items: null # a table by id; null: the preset's own, if it lies beside the ratings; none: no table
  users: null
  item_table:
    id: null
    title: null
    features: null
    categories: []
    names: null
    header: null
    separator: null
    encoding: null
    sheet: null
    known: []
  user_table:
    id: null
    title: null
    features: null
    categories: []
    names: null
    header: null
    separator: null
    encoding: null
    sheet: null
    known: []

split:
  valid: 0.1
  test: 0.2
  seed: 0

perturb: # changes the training edges alone, for tests of robustness
  keep: 1.0 # the share that is kept
  flip: 0.0 # the share of those whose sign is flipped
  noise: 0.0 # random likes that are added, as a share of those
  seed: 0 # not the run's seed, so that every model and seed gets the same edges

graph:
  threshold: null # the paper's τ; null: dataset.threshold
  edges: likes
  backend: auto
  precision: auto # of the propagation in training: 32, or bf16; auto: bf16 for a large graph on the CPU

sampler:
  negatives: auto # for each edge; auto: 4 where more only lessen the noise of the same loss, and otherwise 1
  positives: edges

optim:
  name: adam
  lr: 0.03
  shared_factor: 1.0 # multiplies the rate of the weights that all nodes share: those outside the embedding tables
  batch_size: auto # edges; auto: an eighth of them; all: one step an epoch
  l2: 0.001
  # plateau: once validation levels off, the rate falls to 0 and training ends. linear: it falls from the start, to
  # reach 0 after trainer.max_epochs. Or constant.
  schedule: plateau
  least_epochs: 0 # before which plateau never lowers the rate
  milestones: [] # epochs after each of which the rate is multiplied by gamma
  gamma: 0.2
  beta2: 0.95 # of adam and adamw, like eps
  eps: 1.0e-10

eval:
  k: [10, 15, 20]
  select: ndcg@20
  max_dislike_rate: null # choose only among epochs and settings whose validation dislike_rate is at most this
  every: auto # epochs between validations; auto: 1 at first, and more as training goes on
  sample: 4000 # the most validation users by whom epochs are chosen; the reported figures are of all
  patience: 10
  candidates: catalogue # or rated: rank only a user's held-out items, for tests on randomly shown items
  mask_valid: true
  mask_dislikes: true
  users: all # who is scored: everybody with a held-out like; or warm, those among them with a training edge
  cold_users: popular # a user of whom the model knows nothing gets the most liked items; model: whatever it scores
  batch_size: null # users scored at once; null: as many as suit the catalogue
  metrics: {} # your own, as in +eval.metrics.NAME._target_=CLASS

grids: [] # for a sweep's file: several products of values, each added to the rest in turn
search: {} # Each model's file has the space that `tune` searches, with the settings that matter most first.
tune:
  trials: null # with no budget given, 20 trials
  minutes: null
  prune: true
  jobs: null # studies at a time, where there are several; null: one for each GPU or core

hydra:
  output_subdir: null
  run:
    dir: . # any other folder becomes the run's, like run_dir
  sweep:
    dir: outputs/multirun/${now:%Y%m%d-%H%M%S} # under another sweeper than ours
  job:
    name: recsys
    chdir: false
