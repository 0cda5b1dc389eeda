site_name: recsys
site_description: Reproducible research on sign-aware recommendation
theme:
  name: readthedocs
  highlightjs: false # which the pages would fetch from another site
extra_css: [site.css]
use_directory_urls: false # so that the site opens from a folder, with no server
exclude_docs: __pycache__/
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
nav:
  - Start: index.md
  - Tutorial: tutorial.md
  - Guides:
      - Coming from RecBole: recbole.md
      - data.md
      - models.md
      - evaluation.md
      - runs.md
      - tracking.md
      - sweeps.md
      - reports.md
      - python.md
      - your-model.md
  - Measurements:
      - results.md
      - studies.md
      - performance.md
  - Reference:
      - The Python interface: reference/python.md
      - The model contract: reference/contract.md
      - Settings: reference/settings.md
  - For developers:
      - developing.md
      - architecture.md
