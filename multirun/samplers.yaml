# Sampling against non-sampling, all on matrix factorisation.
tuned: false # settings tuned with uniform negatives would favour them
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
grids:
  - {model: bprmf, sampler: "uniform,popularity,dns,aobpr,srns,irgan"}
  - {model: bprmf, loss: whole_data}
  - {model: "wmf,eals"}
