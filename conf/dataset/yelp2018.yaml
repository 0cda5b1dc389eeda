name: yelp2018
title: Yelp2018
format: adjacency
layouts:
  - {train: yelp2018/train.txt, test: yelp2018/test.txt}
  - {train: yelp2018/train.txt.gz, test: yelp2018/test.txt.gz}
url: https://raw.githubusercontent.com/gusye1234/LightGCN-PyTorch/947ca2b3b1d2d3545b114145710cb06c4e57b3d2/data/yelp2018/{file}
checksum:
  - git:cda12361055ba448ae4bd1070f6000c16dea8f22
  - git:30dfbc3437b27b74cb2970b435a5ec93ad9f2468
terms: LightGCN's split (He et al., SIGIR 2020) of the Yelp Open Dataset, whose terms of use apply.
