"""What the commands on a job's database do. Their options are defined beside this package, without its imports."""
