max_epochs: 500
accelerator: auto
devices: 1
num_nodes: 1
gradient_clip_val: null
limit_train_batches: null # steps an epoch, for a quick look
threads: null # null: every core, shared out between ranks and parallel jobs
checkpoint_seconds: 5 # the least time between two checkpoints
