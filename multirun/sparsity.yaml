# Robustness to less feedback. Each model keeps its settings of the whole data.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: lightgcn,siren,sigrec,best
      perturb.keep: 1.0,0.8,0.6,0.4,0.2
      seed: 0,1,2
