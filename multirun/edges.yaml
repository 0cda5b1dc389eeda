# An unsigned model on the training graphs G(0), G(−1), G(1) and G(2), and on the likes with as much noise.
tuned: false # settings tuned on the likes would favour G(0)
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: lightgcn
      graph.edges: likes,dislikes,all,all_plus_noise,likes_plus_noise
      seed: 0,1,2
