"""Read the configuration of site generators and static hosts, without running it."""
