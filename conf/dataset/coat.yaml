# @package _global_
# Users chose the coats that they rate in train. Those of test were shown to them at random.
dataset:
  name: coat
  title: Coat
  threshold: 4
  format: matrix
  unrated: [0]
  layouts:
    - {train: coat/train.ascii, test: coat/test.ascii}
  url: https://www.cs.cornell.edu/~schnabts/mnar/coat.zip
  checksum: sha256:6073d0b515ed1f6e830e4fead66dc76ad7991a7553eaa58e228b234a9d19daed
  terms: Coat (Schnabel et al., ICML 2016) is under CC BY-NC 4.0. Cite it.
eval:
  candidates: rated
