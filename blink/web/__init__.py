"""The Klein apps: the dashboard and the batch check service."""
