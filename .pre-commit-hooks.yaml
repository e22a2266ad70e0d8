- id: blink
  name: blink (local links)
  description: Check the links between files, and their anchors, without the network.
  entry: blink files --no-external --tracked
  language: python
  # A renamed heading or a deleted image breaks links in files that the commit does not touch.
  pass_filenames: false
  always_run: true
- id: blink-external
  name: blink (all links)
  description: Check every link in the documents that the commit changes.
  entry: blink files --tracked
  language: python
  files: (?i)\.(html?|xhtml|md|markdown|mdown|mkd|mdoc|qmd|rmd|mdx|ipynb|rst|adoc|asciidoc|asc|tex|ltx|bib|pdf)$
  require_serial: true
