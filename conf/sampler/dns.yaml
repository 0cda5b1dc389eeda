name: dns
_target_: recsys.sampling.dns.DynamicSampler
pool: 5 # candidates for each negative
