# Lightning's checkpoint of the best epoch, in the run folder, for RecommenderModule.load_from_checkpoint.
model_checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: valid/ndcg_at_20
  mode: max
  save_top_k: 1
