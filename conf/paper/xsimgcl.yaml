# @package _global_
# The authors' code.
optim: {lr: 0.001, batch_size: 2048, l2: 0.0001, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 20}
eval: {every: 1, sample: null}
model: {noise: 0.2, contrast_weight: 0.2, temperature: 0.15, l2_on: output}
graph: {precision: 32}
sampler: {negatives: 1}
