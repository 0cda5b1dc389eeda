# @package _global_
# The authors' code, for Amazon-Book.
optim: {lr: 0.001, batch_size: 2048, l2: 0.0001, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 1000}
eval: {every: 1, sample: null}
model: {contrast_weight: 0.5, drop_rate: 0.1, temperature: 0.2, init: xavier}
graph: {precision: 32}
sampler: {negatives: 1}
