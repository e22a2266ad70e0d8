"""The server's own rows: users, scheduled tasks, and runs on nodes."""
