uri: auto # MLFLOW_TRACKING_URI, or else mlflow.db; a file or any address of MLflow's; null: no tracking
experiment: recsys
upload_data: auto # whether a server gets the data, weights and per-user files; auto: if tracking.uri names it
