name: uniform
_target_: recsys.sampling.uniform.UniformSampler
