"""Text to links and anchors, with one module for each format of document."""
