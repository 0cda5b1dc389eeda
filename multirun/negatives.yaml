# The number of negatives for each positive.
tuned: false # settings tuned with one negative would favour it
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: bprmf
      sampler.negatives: 1,2,4,8,16
      seed: 0,1,2
