# Generated at the size and dislike share of the SiGRec paper's WeChat.
name: synthetic_wechat
threshold: 1
generate: {users: 8582, items: 4975, edges: 274375, dislike_share: 0.143, topics: 40, ratings: false, scale: 1, seed: 0}
