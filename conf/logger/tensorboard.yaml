tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  save_dir: null # null: the run folder
  name: logs
