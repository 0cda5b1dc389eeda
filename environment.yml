# conda-forge supplies what has no wheel, torch-sparse, with the torch it was built against.
# Everything else, MLflow included, comes through pip from the floors in pyproject.toml.
name: recsys
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch>=2.7
  - pytorch_sparse>=0.6.18
  - pip
  - pip:
      - --editable .
