name: wechat_challenge
title: WeChat challenge
threshold: 1
format: wechat_challenge
watch_ratio: [0.2, 0.8] # watched less than the first: a dislike; at least the second: a like
layouts:
  - all: wechat/user_action.csv # feed_info.csv lies beside it
note: >-
  This is the WeChat Big Data Challenge 2021 (user_action.csv and feed_info.csv), with dislikes derived from watch
  time. It is not the SiGRec paper's WeChat data.
stand_in: synthetic_wechat
