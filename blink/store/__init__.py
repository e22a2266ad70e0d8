"""Tables, migrations and queries. No SQL lives elsewhere."""
