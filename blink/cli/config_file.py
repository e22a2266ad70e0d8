"""Read the YAML file of options, which is linkcheck's with blink's keys added."""

from argparse import ArgumentTypeError
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from blink.cli.option_table import ALL_OPTIONS
from blink.compat.linkcheck import normal_key
from blink.errors import BlinkError
from blink.job.defaults import job_schema
from blink.job.formats import guess
from blink.options import Option, switch
from blink.util.files import read_text

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # with aliases written out


_BY_KEY = {
    normal_key(name): option
    for option in ALL_OPTIONS
    for name in (option.key, *option.flags.split(), *(option.off or ())[:1])
    if len(name) > 2
}


def read_config(path: Path) -> dict[str, Any]:
    """Return the options that the file sets, as their flags would give them."""
    try:
        # Nodes keep their line, and their text as written: `0123` in a header is no octal number.
        root = yaml.compose(read_text(path, MAX_BYTES), yaml.SafeLoader)
        if root is None or _is_null(root):
            return {}
        if not isinstance(root, MappingNode):
            raise BlinkError(f"{path}: expected lines of `key: value`.")
        _check_nodes(root, path)
        return dict(_options(root, path))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BlinkError(f"{path}: line {line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise BlinkError(f"{path}: not valid YAML: it holds a control character.") from None
    except RecursionError:
        raise BlinkError(f"{path}: the YAML is nested too deeply.") from None


def _check_nodes(root: Node, path: Path) -> None:
    nodes = [root]
    for node in nodes:
        if len(nodes) > MAX_VALUES:
            raise BlinkError(f"{path}: it holds more than {MAX_VALUES:,} values, or an alias that holds itself.")
        if isinstance(node, SequenceNode):
            nodes += node.value
        elif isinstance(node, MappingNode):
            seen = set()
            for key, value in node.value:
                if not isinstance(key, ScalarNode) or key.value in seen:
                    raise BlinkError(f"{path}: line {key.start_mark.line + 1}: each key must be a name, given once.")
                seen.add(key.value)
                nodes.append(value)


def _options(root: MappingNode, path: Path) -> Iterator[tuple[str, Any]]:
    written: dict[str, str] = {}
    for key, node in root.value:
        name, where = normal_key(key.value), f"{path}: line {key.start_mark.line + 1}"
        if not (option := _BY_KEY.get(name)):
            raise BlinkError(f"{where}: {key.value!r} is not a setting.{guess(name, list(_BY_KEY))}")
        if written.setdefault(option.key, key.value) != key.value:
            raise BlinkError(f"{where}: {key.value} and {written[option.key]} set the same thing. Keep one.")
        try:
            if _is_null(node):
                continue
            if option.off and name == normal_key(option.off[0]):
                if switch(_text(node)):
                    yield option.key, option.off[1]
            elif (value := _value(option, node)) is not None:
                yield option.key, value
        except (ArgumentTypeError, ValueError) as error:
            raise BlinkError(f"{where}: {key.value}: {str(error).rstrip('.')}.") from None


def _value(option: Option, node: Node) -> Any:
    if option.key in ("hosts", "remap"):
        rules = _as_in_a_job(option.key, node)
        return rules if option.key == "hosts" else [[rule["from_prefix"], rule["to_prefix"]] for rule in rules]
    if option.kind == "switch":
        return switch(_text(node))
    if option.kind == "value":
        text = _text(node)
        return option.parse(text) if text or option.parse is str else None
    if option.key == "headers" and isinstance(node, MappingNode):
        return [option.parse(f"{name.value}: {_text(value)}") for name, value in node.value]
    return [option.parse(_text(item)) for item in (node.value if isinstance(node, SequenceNode) else [node])]


def _as_in_a_job(key: str, node: Node) -> Any:
    from blink.job.validation import mistakes

    rules = yaml.SafeLoader("").construct_document(node)
    if found := mistakes({key: rules}, job_schema()["properties"]["link_check"]):
        raise ArgumentTypeError(" ".join(line.removeprefix(key).lstrip(": ") for line in found))
    return rules


def _is_null(node: Node) -> bool:
    return node.tag.endswith(":null")


def _text(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        raise ArgumentTypeError("expected one value. Put quotes round text that holds `: ` or starts with [ or {")
    return "" if _is_null(node) else str(node.value)
