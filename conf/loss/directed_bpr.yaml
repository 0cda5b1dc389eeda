# SIGformer's: a dislike's pair is scaled by β, and pushed the other way where β < 0.
name: directed_bpr
_target_: recsys.losses.pairwise.SignedBPR
dislike_scale: 1.0
dislike_direction: auto # β; auto: 1, or −0.2 where dislikes are the majority and are of other items than the likes
