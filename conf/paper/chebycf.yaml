# @package _global_
# The authors' code, for Gowalla.
model: {order: 8, flatness: 1.5, rank: 512, ideal_weight: 0.2, degree_power: 0.4}
