def default_tracking_uri() -> str:
    return "mlflow.db"
