name: wechat
title: WeChat
threshold: 1
labels: {like: 1, dislike: 0, "1": 1, "0": 0, "-1": 0}
layouts:
  - all: wechat/feedback.csv
note: >-
  The SiGRec paper's WeChat data is not public. This preset reads a log of your own, with the columns user, item
  and feedback (like or dislike). For the 2021 challenge's files, use dataset=wechat_challenge.
stand_in: synthetic_wechat
