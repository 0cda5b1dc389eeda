# The split that comes with the data; where none does, random.
name: auto
