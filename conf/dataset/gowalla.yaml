name: gowalla
title: Gowalla
format: adjacency
layouts:
  - {train: gowalla/train.txt, test: gowalla/test.txt}
url: https://raw.githubusercontent.com/gusye1234/LightGCN-PyTorch/947ca2b3b1d2d3545b114145710cb06c4e57b3d2/data/gowalla/{file}
rows: 1027370
terms: LightGCN's split (He et al., SIGIR 2020) of the Gowalla check-ins. Cite both.
