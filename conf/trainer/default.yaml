# Any other argument of Lightning's Trainer is added with a plus, as in +trainer.profiler=simple.
max_epochs: 500
accelerator: auto
devices: 1 # a number, a list of GPUs, or auto
num_nodes: 1
precision: 32-true # or bf16-mixed, 16-mixed
gradient_clip_val: null
limit_train_batches: null # steps an epoch, for a quick look
threads: null # null: every core, shared out between ranks and parallel jobs
compile: false # torch.compile for the encoder in training; on the CPU it needs a C++ compiler
checkpoint_seconds: 5 # the least time between two checkpoints
