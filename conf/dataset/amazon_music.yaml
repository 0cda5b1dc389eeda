# @package _global_
# SIGformer's split, under its protocol: validation items stay in the test ranking, and overlapping rows are kept.
dataset:
  name: amazon_music
  title: Amazon-Music
  threshold: 4
  keep_overlap: true
  layouts:
    - {train: amazon-music/train.txt, valid: amazon-music/valid.txt, test: amazon-music/test.txt}
  url: https://raw.githubusercontent.com/StupidThree/SIGformer/ef1baa9dfb3bf46da45dc0453ddc5aaa80420cd3/data/amazon-music/{file}
  checksum:
    - sha256:e9c1585af45827ef4b5e9d351b3523785e62694440678f0c0ada8ae1b3298c92
    - sha256:b60f7fd415fe27aa24a62313f4602f3551bb9480f7bbea479f0fa9307dcd8669
    - sha256:a495dc54a11a4a5d31d065f0dd25055b96d921a9e737c89f634bf3b875247397
  terms: Split by Chen et al. (SIGformer, SIGIR 2024) of the McAuley lab's Amazon reviews. Cite both.
eval:
  mask_valid: false
