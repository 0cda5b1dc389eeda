"""Timings, as ratios within one run. Run them from the root of a checkout, with nothing else busy."""
