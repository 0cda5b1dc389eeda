# MLflow is set under `tracking`. These files add Lightning's loggers.
{}
