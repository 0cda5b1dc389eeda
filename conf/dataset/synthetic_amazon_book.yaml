# Generated at the size and dislike share of the SiGRec paper's Amazon-Book.
name: synthetic_amazon_book
threshold: 4
generate: {users: 35736, items: 38121, edges: 1960674, dislike_share: 0.194, topics: 200, ratings: true, scale: 1, seed: 0}
