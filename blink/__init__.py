"""blink: a broken-link monitor."""

from typing import TYPE_CHECKING

__version__ = "1.3.1"
__all__ = ["BlinkError", "Link", "Reason", "Result", "Source", "Verdict", "check_files", "check_urls", "scan"]

if TYPE_CHECKING:
    from blink.api import Link, Result, check_files, check_urls, scan
    from blink.errors import BlinkError
    from blink.links.verdicts import Reason, Verdict
    from blink.model.pages import Source
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use. Every command imports this package, and none needs the API."""
        if name not in __all__:
            raise AttributeError(f"module 'blink' has no attribute {name!r}")
        from blink import api

        return getattr(api, name)
