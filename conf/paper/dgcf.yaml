# @package _global_
# The authors' code.
optim: {lr: 0.001, batch_size: 2000, l2: 0.001}
trainer: {max_epochs: 1000}
eval: {every: 10}
