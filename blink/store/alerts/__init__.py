"""Alerts and incidents, and the messages about them."""
