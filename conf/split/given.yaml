# The train, valid and test files that come with the data.
name: given
