name: bpr
_target_: recsys.losses.pairwise.BPR
