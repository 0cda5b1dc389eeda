# Your own file, or a folder with train.*, [valid.*,] test.*: set dataset.path and dataset.threshold.
name: null # null: named after the path
