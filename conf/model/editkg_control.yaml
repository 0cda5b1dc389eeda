# @package _global_
# EditKG's loss, width and collaborative layers, with no knowledge graph.
defaults:
  - editkg
  - _self_
label: EditKG w/o graph
model:
  name: editkg_control
  use_knowledge: false
tuned: editkg
search:
  model.link_threshold: null
