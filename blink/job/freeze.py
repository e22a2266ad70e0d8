"""Turn complete, valid settings into the model's frozen types."""

from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin


def freeze(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        return freeze(next(option for option in get_args(kind) if _fits(option, value)), value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{field.name: freeze(field.type, value[field.name]) for field in fields(kind)})
    if get_origin(kind) is tuple:
        return tuple(freeze(get_args(kind)[0], item) for item in value)
    # JSON Schema takes 5.0 for a whole number.
    return int(value) if kind is int else value


def _fits(option: Any, value: Any) -> bool:
    if is_dataclass(option):
        return value["type"] in get_args(option.__annotations__["type"])
    return option is not NoneType
