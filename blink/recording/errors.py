"""Apart from the modules that load SQLAlchemy, so that a command can catch it and still start its writer first."""

from blink.links.errors import BlinkError


class NothingToCheckError(BlinkError):
    """No fault: `blink check run` says it, and exits with 0."""
