# @package _global_
# The authors' code.
optim: {lr: 0.01, l2: 0.0001}
trainer: {max_epochs: 1000}
eval: {every: 20, patience: 10}
