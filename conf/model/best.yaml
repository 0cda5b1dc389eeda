# @package _global_
# Another name for the most accurate model that is shipped.
defaults:
  - signed_filter
