name: full_softmax
_target_: recsys.losses.softmax.FullSoftmax
smoothing: 0.85
