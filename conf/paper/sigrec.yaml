# @package _global_
# The only setting that is published.
model: {margin: 0.9}
