# SIGformer's: a dislike's pair is scaled by β, and pushed the other way where β < 0.
name: directed_bpr
_target_: recsys.losses.pairwise.SignedBPR
dislike_scale: 1.0
dislike_direction: 1.0 # β
