# Two datasets that are read as a user's own files. docs/sweeps.md says where they come from.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: popularity,lightgcn,signed_filter
      dataset: file
      eval.k: "[20]"
      seed: 0,1,2
grids:
  - {dataset.name: movietweetings, dataset.path: data/movietweetings/ratings.dat, dataset.threshold: 7}
  - {dataset.name: yelp_hin, dataset.path: data/yelp-hin/user_business.dat, dataset.threshold: 4}
