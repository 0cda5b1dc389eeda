# @package _global_
# The authors' code, for Amazon-Book.
optim: {lr: 0.0005, shared_factor: 1.0, batch_size: 1024, l2: 1.0e-05, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 1000}
eval: {every: 10, sample: null}
sampler: {positives: users, negatives: 1}
graph: {precision: 32}
