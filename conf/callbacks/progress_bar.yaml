# Lightning's bar over the steps of each epoch, in the place of ours over the epochs.
progress_bar:
  _target_: pytorch_lightning.callbacks.RichProgressBar
