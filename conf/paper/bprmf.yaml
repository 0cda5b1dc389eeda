# @package _global_
# The baseline in LightGCN's code.
optim: {lr: 0.001, batch_size: 2048, l2: 0.0001}
trainer: {max_epochs: 1000}
eval: {every: 10}
sampler: {positives: users}
