"""The literal settings in a Python file, read without running it."""

import ast
import warnings

from blink.documents.config.javascript import SPREAD, Computed


def literal_settings(text: str) -> dict[str, object]:
    """Return what the file assigns to each name, and what it appends, under any condition."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the file's own style, such as a stray backslash
        tree = ast.parse(text)
    settings: dict[str, object] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                if isinstance(settings.get(name), list):
                    _append(settings, name, _value(value))
                else:
                    settings.setdefault(name, _value(value))
            case ast.AugAssign(ast.Name(name), value=value):
                _append(settings, name, _value(value))
            case ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [value]):
                _append(settings, name, _value(value))
            case ast.ImportFrom(names=[ast.alias("*")]):
                settings[SPREAD] = Computed()
            case ast.FunctionDef("setup"):
                settings["setup"] = Computed()
    return settings


def _append(settings: dict[str, object], name: str, added: object) -> None:
    before = settings.get(name, [])
    settings[name] = [item for part in (before, added) for item in (part if isinstance(part, list) else [part])]


def _value(node: ast.expr) -> object:
    match node:
        case ast.Constant(str() | int() | None as value):
            return value
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            names = (str(key.value) if isinstance(key, ast.Constant) else SPREAD for key in keys)
            return dict(zip(names, map(_value, values), strict=True))
        case ast.BinOp(left, ast.Add(), right) if isinstance(left, ast.List) or isinstance(right, ast.List):
            return Computed((_value(left), _value(right)))
    return Computed()
