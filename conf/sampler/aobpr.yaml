name: aobpr
_target_: recsys.sampling.aobpr.AdaptiveOversampler
rank_scale: 500.0 # λ
