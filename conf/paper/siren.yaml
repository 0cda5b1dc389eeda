# @package _global_
# The authors' code.
optim: {lr: 0.005, batch_size: 1024, l2: 0.0025, schedule: constant, beta2: 0.999, eps: 1.0e-08}
model: {l2_negatives: null}
sampler: {negatives: 40}
trainer: {max_epochs: 1000}
graph: {precision: 32}
eval: {every: 2, sample: null}
