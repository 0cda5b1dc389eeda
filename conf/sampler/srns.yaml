name: srns
_target_: recsys.sampling.srns.MemorySampler
memory: 8 # S₁, for each negative
fresh: 16 # S₂
temperature: 10.0
variance_weight: 5.0 # α
warmup_epochs: 50 # T₀, over which α grows
