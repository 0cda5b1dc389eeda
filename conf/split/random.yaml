# 70/10/20 within each user.
name: random
