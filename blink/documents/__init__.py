"""Checks the links in files: finds them, judges local targets on disk, and mends redirects."""
