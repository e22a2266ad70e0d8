"""Check the links in files. `run.py` leads through the packages: files, reading, checking and fixing."""
