# SiGRec's margin μ.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: sigrec
      model.margin: 0.0,0.3,0.5,0.7,0.9
      seed: 0,1,2
