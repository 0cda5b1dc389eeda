"""The settings of a run, which are checked without importing torch."""
