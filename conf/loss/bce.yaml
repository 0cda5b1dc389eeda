name: bce
_target_: recsys.losses.pairwise.BinaryCrossEntropy
