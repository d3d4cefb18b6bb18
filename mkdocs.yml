site_name: tinygrad_edu
theme:
  name: material
  font: false
use_directory_urls: false
exclude_docs: "*.py"
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/fence_examples.py]
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
nav:
  - index.md
  - exercises.md
  - teaching.md
  - engine.md
  - networks.md
  - graphs.md
  - sequences.md
  - own-training.md
  - replay.md
  - pictures.md
  - written-programs.md
  - mistakes.md
  - checkup.md
  - tables.md
  - evaluation.md
  - trees.md
  - data.md
  - transfer.md
  - deployment.md
  - scaling.md
  - tensorflow.md
  - keras-and-pytorch.md
  - model-files.md
  - how-it-works.md
  - performance.md
  - api.md
