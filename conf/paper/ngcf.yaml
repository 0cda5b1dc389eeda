# @package _global_
# The authors' code, for Amazon-Book.
optim: {lr: 0.0005, batch_size: 1024, l2: 1.0e-05}
trainer: {max_epochs: 1000}
eval: {every: 10}
sampler: {positives: users}
