# @package _global_
# For a class that is given from Python, with no file of its own.
model: {}
