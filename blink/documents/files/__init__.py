"""Find files, and read them from the disk or from git."""
