# What `tuned=paper` changes: the settings of each paper or of its authors' code, in this framework's units.
# Where they differ by dataset, these are the defaults of the code; for NGCF and SGL, those for Amazon-Book.
# docs/models.md lists what still differs from the papers.
bprmf: &lightgcn_code
  <<: &slow_and_long {optim.lr: 0.001, optim.batch_size: 2048, optim.l2: 0.0001, trainer.max_epochs: 1000, eval.every: 10}
  sampler.positives: users
lightgcn: *lightgcn_code
neumf:
  model.product_dim: 8
  model.dim: 32 # so that the tower is 64 → 32 → 16 → 8
  optim.lr: 0.001
  optim.batch_size: 52 # about 256 pairs
  optim.l2: 0.0
  trainer.max_epochs: 20
  eval.every: 1
ngcf: {<<: *lightgcn_code, optim.lr: 0.0005, optim.batch_size: 1024, optim.l2: 0.00001}
dgcf: {<<: *slow_and_long, optim.batch_size: 2000, optim.l2: 0.001}
sgl:
  <<: *slow_and_long
  eval.every: 1
  model.contrast_weight: 0.5
  model.drop_rate: 0.1
  model.temperature: 0.2
  model.init: xavier
xsimgcl:
  <<: *slow_and_long
  trainer.max_epochs: 20
  eval.every: 1
  model.noise: 0.2
  model.contrast_weight: 0.2
  model.temperature: 0.15
  model.l2_on: output
siren: {optim.lr: 0.005, optim.batch_size: 1024, optim.l2: 0.0025, trainer.max_epochs: 1000}
sigformer: {optim.lr: 0.01, optim.l2: 0.0001, trainer.max_epochs: 1000, eval.every: 20, eval.patience: 10}
sigrec: {model.margin: 0.9} # the only one that is published
