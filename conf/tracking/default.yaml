uri: mlflow.db # a file, or the address of a server; null: no tracking
experiment: recsys
