# @package _global_
# SIGformer's split, under its protocol: validation items stay in the test ranking, and overlapping rows are kept.
dataset:
  name: kuairand
  title: KuaiRand
  threshold: 1
  keep_overlap: true
  layouts:
    - {train: kuairand/train.txt, valid: kuairand/valid.txt, test: kuairand/test.txt}
  url: https://raw.githubusercontent.com/StupidThree/SIGformer/ef1baa9dfb3bf46da45dc0453ddc5aaa80420cd3/data/KuaiRand/{file}
  checksum:
    - sha256:5f901b9da01e639d2cd7709bf7a1fe1b1843b6986a0b2e4dbf44ee2d55929154
    - sha256:fb0234e9bdeae98b6f8bace129c96961f083b4dd77f05db2862fef6e47c34563
    - sha256:2465b4033e2f0740de82c8bf61a6cc6e20c9c4d0d8ae8d72ed7760e5b7af2d24
  terms: Split by Chen et al. (SIGformer, SIGIR 2024) of KuaiRand (Gao et al.). Cite both.
eval:
  mask_valid: false
