"""Rewrite links, for `--fix`."""
