"""blink: a broken-link monitor."""

__version__ = "1.0.0"
