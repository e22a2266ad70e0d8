"""Lay one person's changes over settings that others may have changed since that person saw them."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Merged(NamedTuple):
    changes: dict[str, Any]  # the new value of each key that the person changed
    clashes: dict[str, Any]  # the others' value, where both changed one thing in different ways


def merge(seen: Mapping[str, Any], wanted: Mapping[str, Any], current: Mapping[str, Any]) -> Merged:
    """Merge `wanted`, which was made from `seen`, into `current`. A list is merged entry by entry."""
    merged = Merged({}, {})
    for key, value in wanted.items():
        before, now = seen.get(key), current.get(key)
        if value == before:
            continue
        if isinstance(value, list) and isinstance(before, list) and isinstance(now, list) and now != before:
            added = [entry for entry in value if entry not in before and entry not in now]
            kept = [entry for entry in now if entry in value or entry not in before]
            names = set(map(_name_of, added))
            if theirs := [entry for entry in kept if entry not in value and _name_of(entry) in names]:
                merged.clashes[key] = theirs
            merged.changes[key] = [entry for entry in kept if entry not in theirs] + added
        else:
            merged.changes[key] = value
            if now not in (before, value):
                merged.clashes[key] = now
    return merged


def _name_of(entry: Any) -> Any:
    """Return what an entry is about: a rule is about its path."""
    return entry["path"] if isinstance(entry, dict) else entry
