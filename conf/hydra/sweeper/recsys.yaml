# Checks every job before the first starts, skips what is finished, and ends with a ranked table.
_target_: hydra_plugins.recsys_sweeper.PlanningSweeper
params: null
