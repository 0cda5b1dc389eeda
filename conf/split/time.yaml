# The oldest 70% of all events train, the next 10% validate, the newest 20% test.
name: time
