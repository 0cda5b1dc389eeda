# @package _global_
# SIGformer's split, under its protocol: validation items stay in the test ranking, and overlapping rows are kept.
dataset:
  name: kuairec
  title: KuaiRec
  threshold: 1
  keep_overlap: true
  layouts:
    - {train: kuairec/train.txt, valid: kuairec/valid.txt, test: kuairec/test.txt}
  url: https://raw.githubusercontent.com/StupidThree/SIGformer/ef1baa9dfb3bf46da45dc0453ddc5aaa80420cd3/data/KuaiRec/{file}
  checksum:
    - sha256:6cba17ca5dcc033f91466ffccbc7096471a1ac63e128e4b6ca925a8accdaa25b
    - sha256:eb7a5eb4b6f17d1325fe05f046f6204fae5a3f9fbf39022ce72fd32e5e4282a8
    - sha256:37ac19eb3ac00182a2b436d51f7d0c20f0c07f4f3d7172685b30619cb4bc11ea
  terms: Split by Chen et al. (SIGformer, SIGIR 2024) of KuaiRec (Gao et al.). Cite both.
eval:
  mask_valid: false
