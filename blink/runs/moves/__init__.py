"""Find where a job's lost pages went: those of its own site, and those that it links to."""
