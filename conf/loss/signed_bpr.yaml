# SiReN's: a disliked item's score counts double, so it is raised less far.
name: signed_bpr
_target_: recsys.losses.pairwise.SignedBPR
dislike_scale: 2.0
dislike_direction: 1.0
