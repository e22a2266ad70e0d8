"""Delete, count and copy a job's data."""
