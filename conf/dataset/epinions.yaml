# @package _global_
# SIGformer's split, under its protocol: validation items stay in the test ranking, and overlapping rows are kept.
dataset:
  name: epinions
  title: Epinions
  threshold: 4
  keep_overlap: true
  layouts:
    - {train: epinions/train.txt, valid: epinions/valid.txt, test: epinions/test.txt}
  url: https://raw.githubusercontent.com/StupidThree/SIGformer/ef1baa9dfb3bf46da45dc0453ddc5aaa80420cd3/data/epinions/{file}
  checksum:
    - sha256:01162fc4b545a625e40f60339121178f75392d8d7f568906c35d852052e57638
    - sha256:5fa19141b894221eadefd5fbdb6c0e020dd68317c49f39db8c8c0bba07018f03
    - sha256:aec9223f871008796059dd9601e6a8ccf0a5752a3f84ec261b5546af13566043
  terms: Split by Chen et al. (SIGformer, SIGIR 2024) of the Epinions ratings. Cite both.
eval:
  mask_valid: false
