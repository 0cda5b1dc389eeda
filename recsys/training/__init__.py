"""Models, samplers and losses put together and trained under Lightning."""
