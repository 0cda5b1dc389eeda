"""The training graph and the sparse product."""
