# Generated at the size and dislike share of the SiGRec paper's Zhihu.
name: synthetic_zhihu
threshold: 1
generate: {users: 7860, items: 9577, edges: 554150, dislike_share: 0.707, topics: 50, ratings: false, scale: 1, seed: 0}
