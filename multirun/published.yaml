# Every model that needs neither times nor a knowledge graph.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: popularity,itemknn,ease,wmf,eals,bprmf,neumf,ngcf,dgcf,pinsage,lightgcn,sgl,xsimgcl,siren,sigrec,sigformer,lsgrec,pone_gnn,dfgnn,chebycf,signed_filter
      eval.k: "[20]"
      seed: 0,1,2
