"""Top-k lists, metrics and significance."""
