"""Give each local link its verdict, and suggest what a broken one meant."""
