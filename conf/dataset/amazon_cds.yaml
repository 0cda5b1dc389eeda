# @package _global_
# SIGformer's split, under its protocol: validation items stay in the test ranking, and overlapping rows are kept.
dataset:
  name: amazon_cds
  title: Amazon-CDs
  threshold: 4
  keep_overlap: true
  layouts:
    - {train: amazon-cds/train.txt, valid: amazon-cds/valid.txt, test: amazon-cds/test.txt}
  url: https://raw.githubusercontent.com/StupidThree/SIGformer/ef1baa9dfb3bf46da45dc0453ddc5aaa80420cd3/data/amazon-cds/{file}
  rows: 895266
  terms: Split by Chen et al. (SIGformer, SIGIR 2024) of the McAuley lab's Amazon reviews. Cite both.
eval:
  mask_valid: false
