# Early stopping, the best weights and the checkpoint for `resume` are always there. These files add to them.
{}
