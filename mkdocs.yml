site_name: mrfkit
site_dir: build/site
use_directory_urls: false # So that the pages open from the disk.
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
hooks: [docs/linked_sources.py]
exclude_docs: |
  /linked_sources.py
  /requirements.txt

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true, toc_depth: 3}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [host/python]
          options:
            allow_inspection: false
            filters: public
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start: index.md
  - Tutorials: [frameworks.md, tagging.md, segmenting.md, analysis.md, plugins.md, embedding.md]
  - Interfaces: [python.md, api.md, commands.md]
  - Queries: [batches.md, labelling.md, swapping.md]
  - Backends: [backends.md, junction-tree.md, belief-propagation.md, sampling.md, conformance.md]
  - Learning: [fitting.md, findings.md, bayesian.md, cluster.md]
  - Conditional random fields: [crf.md, crf-files.md, crf-migration.md, layer.md]
  - Frameworks: [summing.md, adapters.md]
  - Files: [formats.md, limits.md, compatibility.md]
  - Background: [mathematics.md, results.md, performance.md, architecture.md]
