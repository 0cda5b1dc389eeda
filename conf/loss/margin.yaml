name: margin
_target_: recsys.losses.pairwise.MaxMargin
gap: 1.0
shared_negatives: 500
