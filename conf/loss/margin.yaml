name: margin
_target_: recsys.losses.pairwise.MaxMargin
gap: 0.5
shared_negatives: 500
