"""A job file, loaded, merged and validated into typed settings."""
