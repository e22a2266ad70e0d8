"""Open a database, and the means that every query uses."""
