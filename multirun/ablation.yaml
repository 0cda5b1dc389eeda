# SiGRec without each of its two parts, and LightGCN at SiGRec's final width as a control.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: sigrec,sigrec_no_negative_encoder,sigrec_no_sign_loss,lightgcn_wide
      seed: 0,1,2
