"""The installed defaults and schema, and how settings are laid over them."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from typing import Any

from blink.job.model import JobSettings
from blink.job.schema import schema_of

Settings = dict[str, Any]

DEFAULTS_FILE = "_default.job.json"
SCHEMA_FILE = "job.schema.v1.json"


@cache
def job_schema() -> Settings:
    schema = schema_of(JobSettings)
    own_address = {"$schema": {"description": "Where an editor finds this schema.", "type": "string"}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "blink job, version 1",
        **schema,
        "properties": own_address | schema["properties"],
    }


def installed_defaults() -> Settings:
    return _defaults_in(job_schema())


def _defaults_in(schema: Settings) -> Settings:
    return {
        key: _defaults_in(rule) if "properties" in rule else deepcopy(rule["default"])
        for key, rule in schema["properties"].items()
        if ("properties" in rule or "default" in rule) and not rule.get("deprecated")
    }


def overlay(base: Mapping[str, Any], *layers: Mapping[str, Any]) -> Settings:
    """Merge layers of settings into a new copy. Objects merge key by key; lists, scalars and null replace."""
    merged: Settings = {}
    for layer in (base, *layers):
        for key, value in layer.items():
            if isinstance(value, Mapping):
                under = merged.get(key)
                value = overlay(under if isinstance(under, dict) else {}, value)
            merged[key] = value
    return merged


def item_schemas(array: Settings) -> Iterator[Settings]:
    """Yield the schema of each kind of object that a list may hold."""
    items = array.get("items", {})
    if "allOf" in items:
        yield from (case["then"] for case in items["allOf"])
    elif "properties" in items:
        yield items


def with_item_defaults(settings: Settings, schema: Settings) -> Settings:
    """Fill in the defaults of list items from the schema, since lists replace when settings merge."""
    filled = dict(settings)
    for key, rule in schema["properties"].items():
        if rule.get("deprecated"):
            continue
        if "properties" in rule:
            filled[key] = with_item_defaults(filled.get(key, {}), rule)
        elif kinds := {kind["properties"].get("type", {}).get("const"): kind for kind in item_schemas(rule)}:
            filled[key] = [with_item_defaults(item, kinds[item.get("type")]) for item in filled[key]]
        elif "default" in rule and key not in filled:
            filled[key] = deepcopy(rule["default"])
    return filled
