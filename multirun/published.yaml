# The models of SIGformer's table that are shipped, the simple baselines and ours. docs/results.md has the datasets.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: popularity,itemknn,ease,wmf,lightgcn,xsimgcl,siren,sigrec,sigformer,signed_filter
      eval.k: "[20]"
      seed: 0,1,2
