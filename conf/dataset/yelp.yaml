name: yelp
title: Yelp
threshold: 4
path_core: 20 # for a raw release at dataset.path; SiReN's file is filtered already
layouts:
  - all: yelp/YELP_encoded.csv
url:
  - https://raw.githubusercontent.com/cw-seo/SiReN-reco/b607f90e8d83490969737a9b565d72222ec4501c/yelp/{file}
  - https://raw.githubusercontent.com/DCMMC/SiReN-reco/HEAD/yelp/{file}
checksum: git:aeff2567a521f07a100a94e521e3bbc1e5f175a9
terms: SiReN's subset (Seo et al.) of the Yelp Open Dataset, whose terms of use apply.
note: The SiGRec paper's Yelp is a smaller subset than SiReN's, by a filter that is not published.
stand_in: synthetic_yelp
