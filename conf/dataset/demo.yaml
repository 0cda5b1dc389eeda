# Generated ratings with planted tastes and dislikes.
name: synthetic_demo
threshold: 4
generate: {users: 1000, items: 800, edges: 30000, dislike_share: 0.3, topics: 16, ratings: true, scale: 1, seed: 0}
