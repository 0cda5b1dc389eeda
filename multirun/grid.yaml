# μ × τ × depth. On data with two values, τ is dropped.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: sigrec
      model.margin: 0.5,0.7,0.9
      graph.threshold: scale
      model.layers: 1,2,3
