"""Declare a job's keys as dataclass fields, and derive their JSON Schema."""

from collections.abc import Mapping
from dataclasses import MISSING, field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

Schema = dict[str, Any]

_TYPE_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Rule:
    """JSON Schema keywords that narrow a type, as in `Annotated[int, Rule(minimum=1)]`."""

    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords


def key(description: str, default: Any = MISSING, *, required: bool = False, **keywords: Any) -> Any:
    """Declare a key. `default` is written as in a job file, and `keywords` are those of JSON Schema.

    The default of a section replaces some of the defaults of the section's own keys.
    """
    return field(metadata={"rules": {"description": description, **keywords}, "default": default, "required": required})


def unused(description: str = "", **keywords: Any) -> Schema:
    """Declare a key that older job files may hold. It goes in a section's `UNUSED`, and has no field."""
    return {"deprecated": True, "description": f"Accepted, and does nothing. {description}".strip(), **keywords}


def unused_section(**keys: Schema) -> Schema:
    return unused(type="object", additionalProperties=False, properties=keys)


def options_of(kind: Any) -> tuple[Any, ...]:
    """Return the members of a union type, without None. Any other type has none."""
    is_union = get_origin(kind) in (UnionType, Union)
    return tuple(option for option in get_args(kind) if option is not NoneType) if is_union else ()


def type_tag(section: Any) -> str:
    """Return the value of `type` that chooses this section out of a union."""
    return str(get_args(section.__annotations__["type"])[0])


def schema_of(kind: Any) -> Schema:
    """Return the JSON Schema of a type."""
    if kind in _TYPE_NAMES:
        return {"type": _TYPE_NAMES[kind]}
    if is_dataclass(kind):
        return _section_schema(kind)
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return {**schema_of(arguments[0]), **arguments[1].keywords}
    if origin is Literal:
        return {"enum": list(arguments)} if len(arguments) > 1 else {"const": arguments[0]}
    if origin is tuple:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is Mapping:
        names, values = map(schema_of, arguments)
        return {"type": "object", "propertyNames": names, "additionalProperties": values}
    if NoneType in arguments:
        schema = schema_of(*options_of(kind))
        return schema | {"type": [schema["type"], "null"]}
    return _choice_schema({type_tag(section): section for section in arguments})


def _section_schema(section: Any) -> Schema:
    properties = {}
    for each in fields(section):
        schema = {"description": ""} | schema_of(each.type) | each.metadata.get("rules", {})
        _set_default(schema, each.metadata.get("default", MISSING))
        properties[each.name] = schema
    required = [each.name for each in fields(section) if each.metadata.get("required")]
    return {
        "description": section.__doc__,
        "type": "object",
        "additionalProperties": False,
        **({"required": required} if required else {}),
        "properties": properties | getattr(section, "UNUSED", {}),
    }


def _set_default(schema: Schema, default: Any) -> None:
    if default is MISSING:
        return
    if "properties" in schema:
        for name, value in default.items():
            _set_default(schema["properties"][name], value)
    else:
        schema["default"] = default


def _choice_schema(sections: Mapping[str, Any]) -> Schema:
    """Choose a section by its `type`. With `oneOf`, a mistake would be reported once for each section."""
    tags = sorted(sections)
    return {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"description": "The kind of entry.", "enum": tags}},
        "allOf": [
            {"if": {"required": ["type"], "properties": {"type": {"const": tag}}}, "then": schema_of(sections[tag])}
            for tag in tags
        ],
    }
