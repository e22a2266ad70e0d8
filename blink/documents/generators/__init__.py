"""What each site generator makes of its sources: one module for each, behind the interface in `site.py`."""
