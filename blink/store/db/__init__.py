"""The connection to the database, its tables and migrations, and what every query shares."""
