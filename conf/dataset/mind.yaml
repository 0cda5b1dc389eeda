name: mind
title: MIND
threshold: 1
format: impressions
time_format: month_first
layouts:
  - all: mind/behaviors.tsv
note: MIND (Wu et al., ACL 2020) is for research use, and its licence must be accepted before you fetch it.
stand_in: synthetic_zhihu
