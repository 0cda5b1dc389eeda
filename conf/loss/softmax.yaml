name: softmax
_target_: recsys.losses.softmax.SampledSoftmax
temperature: 0.2
cosine: true
shared_negatives: 512
