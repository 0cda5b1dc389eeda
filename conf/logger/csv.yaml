csv:
  _target_: pytorch_lightning.loggers.CSVLogger
  save_dir: null # null: the run folder
  name: logs
