# The threshold τ of the training graph. `scale` stands for the values of the data's rating scale.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: sigrec
      graph.threshold: scale,user_mean
      seed: 0,1,2
