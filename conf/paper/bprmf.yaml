# @package _global_
# The baseline in LightGCN's code.
model: {init_std: 0.1}
optim: {lr: 0.001, batch_size: 2048, l2: 0.0001, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 1000}
eval: {every: 10, sample: null}
sampler: {positives: users, negatives: 1}
graph: {precision: 32}
