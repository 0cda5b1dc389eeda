# @package _global_
# The authors' code, whose rate and L2 weight differ by dataset. Their 5e-5 is on a sum, so ours is 5e-5 · 2048 / 40.
model: {layers: 2, rating_weight: 0.025, orthogonality_weight: 0.025}
optim: {name: adamw, lr: 0.005, batch_size: 2048, l2: 0.00256, milestones: [20], gamma: 0.2, schedule: constant, beta2: 0.999, eps: 1.0e-08}
trainer: {max_epochs: 201}
eval: {every: 10, patience: 5, sample: null}
graph: {precision: 32}
