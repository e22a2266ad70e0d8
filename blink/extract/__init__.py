"""Bytes to links and anchors, one module for each format."""
