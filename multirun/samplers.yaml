# Sampling against non-sampling, all on matrix factorisation.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      tuned: false # settings tuned with uniform negatives would favour them
      seed: 0,1,2
grids:
  - {model: bprmf, sampler: "uniform,popularity,dns,aobpr,srns,irgan"}
  - {model: bprmf, loss: whole_data}
  - {model: "wmf,eals"}
