# @package _global_
defaults:
  - override /loss: bce
sampler:
  name: irgan
  _target_: recsys.sampling.irgan.AdversarialSampler
  role: discriminator # the model's part, and so the side that is evaluated; or generator
  dim: 16 # of the other side
  temperature: 4.0
  warmup_epochs: 20 # of BPR for the generator, before the game
  pool: 5 # of the dynamic negatives in those epochs
  lr: 0.0003 # the generator's, in the game
