name: whole_data
_target_: recsys.losses.whole_data.WholeData
missing_weight: 0.05 # the mean weight of an unobserved pair
power: 0.0 # 0: uniform, as in WMF; above 0: by popularity, as in eALS
