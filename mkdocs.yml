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
            filters:  # what is for the library's own use
              - "!^_"
              - "!^(wrap|grad_since|become|descend|record|mark_written|node|origin|as_tensor|build_once|is_weight)$"
              - "!^(penalized_weights|casts_input|read_inputs|input_summary|saved_summary|member_of)$"
              - "!^(run|gradient|compute_step|average_names|measure|targets|sources|setting_names)$"
nav:
  - index.md
  - engine.md
  - networks.md
  - pictures.md
  - mistakes.md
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
