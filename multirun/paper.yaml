# The eight models of the study, five seeds each.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: bprmf,neumf,ngcf,dgcf,lightgcn,sgl,siren,sigrec
      seed: 0,1,2,3,4
