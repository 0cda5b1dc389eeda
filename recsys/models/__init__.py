"""One file a model, maths only. `base` holds the contract."""
