"""Tell from the words in a script whether it could add links or anchors to its page."""

import re
from functools import lru_cache

REDIRECT = re.compile(r"\blocation(?:\.href)?\s*=[^=]|\blocation\.(?:replace|assign)\s*\(")
# With more code or data, or on another page, anything may happen.
_LOADS = (
    r"""\b(?:fetch|import|require|eval|Function|atob|unescape|XMLHttpRequest|WebSocket|EventSource|Worker|DOMParser)\b"""
    r"""|\.(?:ajax|get|post|load|getJSON|getScript|unwrap)\(|\.content\b|customElements|attachShadow"""
    r"""|insertAdjacentHTML|document\.write"""
    r"""|\.(?:append|prepend|after|before|replaceWith)\([^;]*(?:\.(?:data|text|val|attr)\(|dataset)"""
    rf"""|{REDIRECT.pattern}|\.(?:submit|click)\(\s*\)"""
)
_WRITES_ADDRESSES = (
    r"""(?<!location)\.(?:href|src|srcset|poster|data|action)\s*\+?=(?!=)|\b(?:href|src)["']?\s*(?::|=\s*\\?["'`$])"""
    r"""|(?:setAttribute(?:NS)?|\.attr|\.prop)\(\s*(?:[^"'\s)]|["'](?:href|src\w*|xlink:href)["']\s*,)"""
    r"""|<(?:a|area|img|link|script|iframe|video|audio|source|object|embed)\b|\[["'](?:href|src|innerHTML)["']\]"""
    r"""|createElement(?:NS)?\(\s*(?!["'](?:div|span|button|p|style|input|label|ul|li|br)["'])"""
    r"""|(?:inner|outer)HTML\s*\+?=(?!=)(?!(?:\s*(?:"[^"]*"|'[^']*'|\w+\.(?:inner|outer)HTML)\s*\+?)+[;}])"""
    r"""|\.html\(\s*[^\s)]|url\("""
)
_WRITES_IDS = (
    r"""\b(?:id|ID|name)(?:["']?\s*:|\s*\+?=(?!=))|[{,]\s*(?:id|name)\s*[,}]|\[["'](?:id|name|innerHTML)["']\]"""
    r"""|\]\s*=(?!=)|(?:setAttribute(?:NS)?|\.attr|\.prop)\(\s*(?:[^"'\s)]|["'](?:id|name)["']\s*,)"""
    r"""|(?:(?:inner|outer)HTML\s*\+?=(?!=)|\.html\()\s*+(?:[^"')]|(?:""|'')\s*\+)"""
    r"""|<script\b|createElement(?:NS)?\(\s*(?!["'](?!script)[a-z\d]+["'])|createContextualFragment|setHTML|\.src\s*="""
)
_MEANS_TO_ADD_LINKS = f"{_WRITES_ADDRESSES}|{_LOADS}"
_MEANS_TO_ADD_IDS = f"{_WRITES_IDS}|{_LOADS}"
_SPELT_ID = r"""\b(?:id|name)=\\?(["'])([\w:.-]+)\\?\1(?=[\s/>])"""
_COMMENT = r"(?m)^\s*(?://.*$|/\*(?s:.*?)\*/)"


@lru_cache(maxsize=256)
def may_add_links(code: str) -> bool:
    """Return False only if a script has no means to add a link to its page."""
    return bool(re.search(_MEANS_TO_ADD_LINKS, re.sub(_COMMENT, "", code)))


@lru_cache(maxsize=256)
def possible_anchors(code: str) -> frozenset[str] | None:
    """Return the ids that a script spells out in markup, or None if it has the means to make others."""
    code = re.sub(_COMMENT, "", code)
    if re.search(_MEANS_TO_ADD_IDS, re.sub(_SPELT_ID, "", code)):
        return None
    return frozenset(name for _, name in re.findall(_SPELT_ID, code))
