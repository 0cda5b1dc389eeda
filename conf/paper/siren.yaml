# @package _global_
# The authors' code.
optim: {lr: 0.005, batch_size: 1024, l2: 0.0025}
trainer: {max_epochs: 1000}
