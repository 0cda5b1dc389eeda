name: ml_100k
threshold: 4
layouts:
  - all: ml-100k/u.data
  - all: ml-100k/ml-100k.inter
url: https://files.grouplens.org/datasets/movielens/ml-100k.zip
checksum: md5:0e33842e24a9c977be4e0107933c0723
terms: MovieLens (GroupLens) is for research use, may not be redistributed, and must be acknowledged.
