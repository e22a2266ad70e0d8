"""Recognise by their words the links that may change something when they are requested.

Words only ever forbid. What allows a link the credentials is its place in the page: see `extract/link_marks.py`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import IntFlag, auto
from functools import lru_cache
from urllib.parse import unquote

from blink.links.families import COMMAND_PARAMETERS, parameters_of, record_pattern
from blink.links.scope import looks_like_page
from blink.links.urls import extension_of, path_of, without_fragment


class Mark(IntFlag):
    """What a page's markup says about one of its links. A plain link to something to read has no mark."""

    ASSET = auto()  # the page loads it as an image, a script, a style sheet or a font
    TITLE = auto()  # a heading or an entry in a list of titles, so a verb in its address is part of a name
    TOOL = auto()  # `nofollow`, or a feed
    UNCLEAR = auto()  # nothing shows that it is for reading
    RECORD_CONTROL = auto()  # it belongs to one row or record, and is not its title
    SIGN_OUT = auto()
    ACTION = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DESTRUCTIVE = _words(
    "delete del destroy remove erase purge trash unsubscribe optout"
    " loeschen löschen entfernen supprimer eliminar borrar excluir verwijderen"
)
_VERBS = _DESTRUCTIVE | _words(
    "untrash revert rollback undo approve unapprove disapprove reject cancel revoke deactivate unpublish vote upvote"
    " downvote unlike unfollow unwatch"
)
# The others also name ordinary pages, as in `/watch?v=` or `?action=archive`.
ALL_VERBS = _VERBS | _words(
    "accept activate add archive ban block clear close confirm decline disable drop duplicate empty enable flag flush"
    " follow hide install kill like lock mark merge move publish reset restore save send spam subscribe toggle unban"
    " unblock uninstall unlock unspam update watch"
)
_VERB_WITH_OBJECT = re.compile(r"(?:delete|remove)[a-z]{3,}")
_ADD_TO_LIST = re.compile(r"add[-_ ]?(?:to[-_ ]?)?(?:cart|basket|bag|wish ?list|compare|favou?rites?)", re.IGNORECASE)
_ONE_TIME_TOKEN = re.compile(
    r".*(?:nonce|csrf|xsrf).*|_token|_authenticator|sectok|sesskey|form_?(?:key|hash|token)|[0-9a-f]{32}"
    r"|_*(?:authenticity|security|request|requestverification|atl)_?token"
)
_DISPLAY_PARAMETER = re.compile(r"utm_\w+|fbclid|gclid|ref|source|from|v|version|hl|lang|locale|view|tabs?|page|sort")
_OWNED_THINGS = _words("account basket bag booking cart me membership my order profile subscription wishlist")
_MANUALS = _words("doc docs documentation faq guide guides help kb learn manual reference support tutorial tutorials")
_ADMINISTRATION = re.compile(
    r"(?:/[\w-]+)?(?<!docs)(?<!author)/(?:(?:wp-|_|site|sys)?admin(?:istrat(?:or|ion))?|adm|acp|back-?(?:end|office)"
    r"|(?:c|control-?)panel|typo3|umbraco)(?:/|\.php|$)",
    re.IGNORECASE,
)
SIGN_OUT = re.compile(
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|abmelden|d[eé]connexion|end_?session)(?![a-z])", re.IGNORECASE
)
IDENTIFIER = re.compile(r"(?!(?:19|20)\d\d$)\d+|(?=.*\d)(?:[0-9a-f-]{12,}|\w{20,})", re.IGNORECASE)  # a year is none
STATIC_PAGES = (".html", ".htm", ".md")
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+")
_MAY_HOLD_VERB = re.compile(rf"/(?:add|{'|'.join(_VERBS)}|l%C3%B6schen)", re.IGNORECASE)  # spares most links the rules
_MAX_LABEL_WORDS = 3  # a longer label is a title or a sentence
_MIN_ENTRIES = 10  # more than a record has actions


def action_sign(url: str, tokens: bool = True) -> str | None:
    """Return the part of `url` which plainly shows that a request would change something, or None.

    Without `tokens`, a one-time token is no sign: a page's scripts send one with every request.
    """
    if "?" not in url and not _may_hold_verb(without_fragment(url)):
        return None
    parameters = {name.lower(): value for name, value in parameters_of(url)}
    for name, value in parameters.items():
        # A script's URL and a single sign-on also carry a `nonce`.
        if (
            tokens
            and value
            and _ONE_TIME_TOKEN.fullmatch(name)
            and looks_like_page(url)
            and "client_id" not in parameters
        ):
            return f"the one-time token {name}"
        if _names_action(name) or (name in COMMAND_PARAMETERS and _is_command(value)):
            return f"{name}={value[:40]}"
    has_object = not all(map(_DISPLAY_PARAMETER.fullmatch, parameters))
    if not (has_object or _may_hold_verb(without_fragment(url))):
        return None
    segments = segments_of(url) if looks_like_page(url) else []
    return next((f"/{name}" for index, name in enumerate(segments) if _is_action(segments, index, has_object)), None)


@lru_cache(maxsize=1024)  # many links differ only in their fragments
def _may_hold_verb(address: str) -> bool:
    return bool(_MAY_HOLD_VERB.search(address)) and extension_of(address) not in STATIC_PAGES


def may_act(url: str) -> bool:
    """Return whether the address has any verb where a command would stand, so that it gets no credentials."""
    commands = [value if name in COMMAND_PARAMETERS else name for name, value in parameters_of(url)]
    if looks_like_page(url) and extension_of(url) not in STATIC_PAGES:
        segments = segments_of(url)
        has_record = bool(commands) or any(map(IDENTIFIER.fullmatch, segments))
        named = [name for name in segments if not IDENTIFIER.fullmatch(name)]
        commands += named[-1:] if has_record or _MANUALS.isdisjoint(named) else ()
    return any(is_short(text) and _has_verb(words_in(text), ALL_VERBS) for text in commands)


def acts_on_record(url: str) -> bool:
    """Return whether the path has the form of `/notes/7/zap`, which in any language does something to note 7."""
    segments = segments_of(url) if looks_like_page(url) else []
    return _follows_identifier(segments) and is_short(segments[-1]) and not segments[-1].isdigit()


def label_acts(label: str) -> bool:
    """Return whether a link's label is a short order to delete, to unsubscribe or to add to a cart."""
    words = words_in(label)
    return is_short(label) and (not _DESTRUCTIVE.isdisjoint(words[:1] + words[-1:]) or bool(_ADD_TO_LIST.match(label)))


def is_short(text: str) -> bool:
    return len(words_in(text)) <= _MAX_LABEL_WORDS


def entries_among(links: Iterable[str]) -> set[str]:
    """Return the links whose verb is only one among many other words in its place, as in a dictionary."""
    groups: dict[str, list[str]] = defaultdict(list)
    for link in links:
        groups[record_pattern(link, names_last=False)].append(link)
    lists = (group for group in groups.values() if len({" ".join(words_in(url)) for url in group}) == len(group))
    lists = (group for group in lists if len(group) >= max(_MIN_ENTRIES, 5 * sum(map(may_act, group))))
    return {url for group in lists for url in group if not _has_verb(words_in(unquote(url)))}


def is_administration(url: str) -> bool:
    """Return whether `url` is a page in an administration area, and not a manual's chapter about one."""
    return bool(_ADMINISTRATION.match(path_of(url))) and looks_like_page(url)


def words_in(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def segments_of(url: str) -> list[str]:
    """Return the path's segments, each without the extension of a program or a page."""
    segments = unquote(path_of(url)).split("/")
    return [re.sub(r"(?<=[^\W\d])\.[a-z]{2,6}$", "", segment) for segment in segments if segment]


def _has_verb(words: list[str], verbs: frozenset[str] = _DESTRUCTIVE) -> bool:
    return any(word in verbs or _VERB_WITH_OBJECT.fullmatch(word) for word in words)


def _is_command(text: str) -> bool:
    words = words_in(text)
    return _has_verb(words, _VERBS) or bool(_ADD_TO_LIST.search(text)) or words[-2:] == ["cart", "add"]


def _names_action(name: str) -> bool:
    first, *rest = words_in(name.removeprefix("do[").removeprefix("action[")) or [""]
    is_verb = first in _VERBS and len(rest) <= 1 and not set(rest) & {"url", "uri", "return", "count", "average"}
    return is_verb or bool(_ADD_TO_LIST.fullmatch(name))


def _is_action(segments: list[str], index: int, has_object: bool) -> bool:
    """Return whether a segment is a verb with an object. A page that is only named after a verb has none."""
    name, before, after = segments[index].lower(), segments[:index], segments[index + 1 :]
    of_own_thing = bool(before) and before[-1].lower() in _OWNED_THINGS and _MANUALS.isdisjoint(before)
    if name not in _VERBS and not _ADD_TO_LIST.fullmatch(name) and not (name == "add" and of_own_thing):
        return has_object and not after and len(words := words_in(segments[index])) <= 2 and _has_verb(words, _VERBS)
    if of_own_thing or (has_object and not after):
        return True
    return bool(IDENTIFIER.fullmatch(after[0])) if after else _follows_identifier(segments)


def _follows_identifier(segments: list[str]) -> bool:
    """Return whether the last segment stands after a record's number, and not after a date."""
    is_date = any(re.fullmatch(r"(?:19|20)\d\d", name) for name in segments[-4:-2])
    return len(segments) > 1 and bool(IDENTIFIER.fullmatch(segments[-2])) and not is_date
