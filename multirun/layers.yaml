# The depth of propagation.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: sigrec
      model.layers: 1,2,3,4
      seed: 0,1,2
