# @package _global_
# The authors' code: a tower of 64 → 32 → 16 → 8, and about 256 pairs a batch.
model: {product_dim: 8, dim: 32}
optim: {lr: 0.001, shared_factor: 1.0, batch_size: 52, l2: 0.0, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 20}
eval: {every: 1, sample: null}
graph: {precision: 32}
