"""Every table. A module in this package adds its tables to `metadata` by being here."""

import pkgutil
from importlib import import_module

from blink.store.tables.base import metadata

__all__ = ["metadata"]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
