"""Ranking losses, which `loss=` chooses, and the terms that models add."""
