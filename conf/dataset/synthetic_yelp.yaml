# Generated at the size and dislike share of the SiGRec paper's Yelp.
name: synthetic_yelp
threshold: 4
generate: {users: 38595, items: 27823, edges: 1900308, dislike_share: 0.318, topics: 150, ratings: true, scale: 1, seed: 0}
