"""Tunes the models, runs the experiments of the manual, and writes their tables into it."""
