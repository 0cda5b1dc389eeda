name: curriculum
_target_: recsys.sampling.curriculum.CurriculumSampler
window: [0.02, 0.1] # of the catalogue, by personalised PageRank
most_hard: 6
pool: 64
