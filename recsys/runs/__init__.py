"""Run folders, MLflow, sweeps and tuning."""
