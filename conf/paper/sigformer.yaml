# @package _global_
# The authors' code.
optim: {lr: 0.01, l2: 0.0001, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 1000}
eval: {every: 20, patience: 10, sample: null}
graph: {precision: 32}
sampler: {negatives: 1}
