# Robustness to wrong feedback: flipped signs, and random likes. Each model keeps its settings of the clean data.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: lightgcn,siren,sigrec,best
      seed: 0,1,2
grids:
  - perturb.flip: 0.0,0.1,0.2,0.3
  - perturb.noise: 0.1,0.2,0.4
