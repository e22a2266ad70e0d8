"""The life of a broken link, and the messages about it."""
