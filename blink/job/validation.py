"""Find the mistakes in settings, and word them for people. jsonschema is slow to load, so import this late."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from blink.job.defaults import Settings, job_schema
from blink.job.durations import parse_interval
from blink.job.formats import FORMATS, SECRET_FORMATS, check_cron, guess
from blink.links.redact import redact
from blink.model.runs import KINDS_BY_TASK_TYPE

_TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}


def mistakes(settings: Settings, schema: Settings | None = None) -> list[str]:
    """List every mistake as `key.path: message`, sorted.

    Pass a part of the job's `schema` to validate only that part.
    """
    checker = FormatChecker(())
    for name, check in FORMATS.items():
        checker.checks(name, raises=ValueError)(_on_strings(check))
    errors = Draft202012Validator(schema or job_schema(), format_checker=checker).iter_errors(settings)
    found = {line for error in errors for line in _describe(error)}
    if schema is None:
        found.update(_bad_expressions(settings))
    return sorted(found)


def _on_strings(check: Callable[[str], None]) -> Callable[[object], bool]:
    def passes(value: object) -> bool:
        if isinstance(value, str):
            check(value)
        return True

    return passes


def _bad_expressions(settings: Settings) -> Iterator[str]:
    for task in KINDS_BY_TASK_TYPE:
        match settings["schedule"]:
            case dict(schedule):
                match schedule.get(task):
                    case {"mode": "cron" | "interval" as mode, "expression": str(expression)}:
                        try:
                            (check_cron if mode == "cron" else parse_interval)(expression)
                        except ValueError as error:
                            yield f"schedule.{task}.expression: {error}, not {_shown(expression)} (mode is {mode})."


def _dotted(path: Iterable[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{json.dumps(step)[1:-1]}" for step in path)
    return "".join(steps).removeprefix(".") or "$"


def _shown(value: object) -> str:
    if isinstance(value, dict | list) and value:
        return "an object" if isinstance(value, dict) else "a list"
    text = redact(json.dumps(value, default=str, ensure_ascii=False))
    return text if len(text) <= 80 else f"{text[:77]}..."


def _describe(error: ValidationError) -> Iterator[str]:
    path = list(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        for key in value.keys() - schema["properties"].keys():
            hint = guess(str(key), list(schema["properties"])) or _other_home(str(key))
            yield f"{_dotted([*path, str(key)])}: is not a setting.{hint}"
    elif error.validator == "required":
        yield from (f"{_dotted([*path, key])}: is required." for key in schema["required"] if key not in value)
    elif error.validator == "format":
        got = "" if schema["format"] in SECRET_FORMATS else f", not {_shown(value)}"
        yield f"{_dotted(path)}: {error.cause}{got}."
    else:
        hint = guess(value, schema["enum"]) if error.validator == "enum" and isinstance(value, str) else ""
        yield f"{_dotted(path)}: expected {_expected(str(error.validator), schema)}, not {_shown(value)}.{hint}"


def _expected(keyword: str, schema: Settings) -> str:
    rule = schema[keyword]
    match keyword:
        case "type":
            return " or ".join(_TYPES[name] for name in ([rule] if isinstance(rule, str) else rule))
        case "enum":
            return "one of " + ", ".join(map(json.dumps, rule))
        case "minimum" | "maximum":
            lowest = schema["minimum"]
            return f"{lowest} to {schema['maximum']}" if "maximum" in schema else f"{lowest} or more"
        case "exclusiveMinimum":
            return f"more than {rule}"
        case "minItems" | "minLength":
            return "at least one item" if keyword == "minItems" else "at least one character"
        case "pattern":
            return f"a name that matches {rule}"
    return json.dumps(rule)


def _key_paths(schema: Settings, prefix: str = "") -> Iterator[str]:
    for key, rule in schema.get("properties", {}).items():
        yield prefix + key
        yield from _key_paths(rule, f"{prefix}{key}.")


def _other_home(key: str) -> str:
    """Suggest the right path for a key that is spelt well but put in the wrong object."""
    homes = [path for path in _key_paths(job_schema()) if re.search(rf"(^|\.){re.escape(key)}$", path)]
    if not homes:
        return ""
    return f" Write {homes[0]} as nested objects." if "." in key else f" Did you mean {' or '.join(homes[:3])}?"
