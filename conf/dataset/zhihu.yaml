name: zhihu
title: Zhihu
threshold: 1
format: zhihu
core: 20
subset: 1M
subsets: # each is a prefix of the one file; these are the publisher's counts
  first_1M: {rows: 999970, users: 7974, likes: 268656}
  first_20M: {rows: 19999857, users: 159642, likes: 5402345}
  first_100M: {rows: 99978523, users: 798086, likes: 26981583}
layouts:
  - all: zhihu/inter_impression.${dataset.subset}.csv
  - all: zhihu/inter_impression.csv
  - all: zhihu/inter_impression.csv.gz
  - all: zhihu/zhihu1M.txt
url: https://cloud.tsinghua.edu.cn/d/d6c045c55aa14bb39ebc/files/?p=%2Finter_impression.csv.gz&dl=1
terms: ZhihuRec (THUIR) is for research use only. Cite arXiv 2106.06467.
note: The SiGRec paper's filter is not published; the default, 20-core, is our guess.
stand_in: synthetic_zhihu
