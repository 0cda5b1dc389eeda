# The number of negatives for each positive.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: bprmf
      sampler.negatives: 1,2,4,8,16
      tuned: false # settings tuned with one negative would favour it
      seed: 0,1,2
