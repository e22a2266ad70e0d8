"""Read the files that users write, and replace files safely."""

import codecs
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from blink.errors import BlinkError

MAX_SETTINGS_BYTES = 5_000_000
MAX_NESTING = 50
SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def read_text(path: Path, max_bytes: int = MAX_SETTINGS_BYTES) -> str:
    return decode_text(read_bytes(path, max_bytes), path)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise BlinkError(f"{path}: cannot read it: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise BlinkError(f"{path}: the file is larger than the limit of {max_bytes // 1_000_000} MB.")
    return data


def decode_text(data: bytes, origin: object) -> str:
    """Decode a file as UTF-8, or as the UTF-16 that Windows saves."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.removeprefix(codecs.BOM_UTF8).count(b"\n", 0, error.start) + 1
        raise BlinkError(f"{origin}: line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def parse_json(text: str, origin: object) -> Any:
    """Parse JSON strictly: a key given twice would silently lose one of its values."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f"the key {json.dumps(key)} appears twice in one object. Join the two")
        return found

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not a JSON number")

    try:
        return json.loads(text, object_pairs_hook=unique, parse_constant=refuse)
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}"
        raise BlinkError(f"{origin}: {position}: not valid JSON: {_syntax_fault(error)}.") from None
    except RecursionError:
        raise BlinkError(f"{origin}: the JSON is nested too deeply.") from None
    except ValueError as error:
        raise BlinkError(f"{origin}: {error}.") from None


def _syntax_fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if before.endswith(",") and after.startswith(("}", "]")):
        return "remove the comma after the last item"
    if after.startswith(("//", "/*", "#")):
        return "comments are not allowed"
    if after.startswith(("'", "“", "”")):
        return 'strings need straight double quotes (")'
    return error.msg.removesuffix(" at")


def check_shape(content: object, origin: object) -> None:
    """Refuse settings that are no object, or that would take too long to walk."""
    if not isinstance(content, dict):
        raise BlinkError(f"{origin}: the file must hold one object of settings, with a name for each.")
    level: list[object] = [content]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    if level:
        raise BlinkError(f"{origin}: the settings are nested more than {MAX_NESTING} levels deep.")


def write_atomic(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace a file in one step, so that a full disk or Ctrl-C never leaves half of it."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".blink-")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def stays_inside(path: Path, folder: Path) -> bool:
    """Return whether `path`, with symbolic links followed, is in `folder` and not in `.git`, which holds tokens."""
    try:
        parts = path.expanduser().resolve().relative_to(folder.resolve()).parts
    except (ValueError, RuntimeError, OSError):  # also a NUL, an unknown ~user, or a loop of links
        return False
    return ".git" not in map(str.lower, parts)
