name: popularity
_target_: recsys.sampling.popularity.PopularitySampler
power: 0.75
