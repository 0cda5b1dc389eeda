name: amazon_book
title: Amazon-Book
threshold: 4
path_core: 20 # for a raw release at dataset.path; SiReN's file is filtered already
layouts:
  - all: amazon-book/amazon-books-enc.csv
url:
  - https://raw.githubusercontent.com/cw-seo/SiReN-reco/b607f90e8d83490969737a9b565d72222ec4501c/amazon-book/{file}
  - https://raw.githubusercontent.com/DCMMC/SiReN-reco/HEAD/amazon-book/{file}
checksum: git:f69cf9e748144818fe3a7450c86e47c64421a0a3
terms: SiReN's subset (Seo et al.) of the McAuley lab's Amazon reviews. Cite both.
stand_in: synthetic_amazon_book
