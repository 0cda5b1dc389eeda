# @package _global_
# μ, η and ω as later code attributes them to SiGRec, and the L2 term of that code. The optimiser's are unknown.
model: {margin: 0.9, sampled_margin: 0.9, sign_weight: 1.0, omega: 200.0, dropout: 0.5, balance_signs: false, l2_on: output, init: xavier}
