"""The settings at the top of a page."""

import re
from functools import lru_cache

from blink.documents.config.settings import Settings, parse_settings

_BLOCK = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_JSON_BLOCK = re.compile(r'\{\s*".*?^\}', re.DOTALL | re.MULTILINE)
_YAML_ENTRY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:(.*(?:\n(?:[ \t#\]}-].*)?)*)""", re.MULTILINE)
_PLAIN = re.compile(r" +(?!null\b)([\w/][\w/. -]*?)\s*").fullmatch


class FrontMatter:
    """Parses each key of YAML only when it is asked for, since a site needs a few keys of every page."""

    def __init__(self, text: str) -> None:
        self._entries: dict[str, str] = {}
        self._parsed = Settings()
        block = _BLOCK.match(text)
        self.is_present = bool(block)
        self.text = block[0] if block else ""
        if block and block[1] == "---":
            self._entries = {key.lower(): value for key, value in _YAML_ENTRY.findall(block[2])}
        elif block:
            self._parsed = parse_settings(block[2], ".toml")
        elif in_json := _JSON_BLOCK.match(text):
            self._parsed = parse_settings(in_json[0], ".json")

    def __getitem__(self, key: str) -> Settings:
        written = self._entries.get(key.lower())
        return self._parsed[key] if written is None else _yaml_value(written)

    def line_of(self, value: str) -> int:
        return self.text.count("\n", 0, max(0, self.text.find(value))) + 1


@lru_cache(maxsize=4096)
def _yaml_value(written: str) -> Settings:
    plain = _PLAIN(written)
    return Settings(plain[1]) if plain else parse_settings(f"key:{written}", ".yaml")["key"]
