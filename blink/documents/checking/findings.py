"""The result of checking a local link, and the findings that every kind of link shares."""

import re
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from blink.documents.checking.guesses import Guess
from blink.documents.checking.respelling import with_anchor
from blink.documents.generators.targets import Keyword, OffSite
from blink.links.suggestions import missing_scheme, with_fragment
from blink.links.urls import is_web, resolve, without_fragment
from blink.links.verdicts import Finding, Reason, Verdict

FOUND = Finding(stage="file")
_SEVERITIES = {Verdict.UNVERIFIED: 1, Verdict.BROKEN: 2}


class Result(NamedTuple):
    """The target of a link in a document, and the finding on it."""

    name: str  # its target's path from the top of the repository, or a URL
    finding: Finding | None = FOUND  # None if it leads to the web
    path: str = ""  # the file that it finds
    is_clear: bool = False  # the suggestion is safe to apply
    is_absent: bool = False  # its anchor is not in the source, though a build may add it

    @property
    def severity(self) -> int:
        return _SEVERITIES.get(self.finding.verdict, 0) if self.finding else 0


def off_site(target: OffSite | Keyword, href: str) -> Result:
    """Return the result of a link that leads to no file of the repository."""
    if isinstance(target, Keyword):
        return Result(href, FOUND.because(Reason.TEMPLATE_KEYWORD, f"{target.template} replaces this word."))
    if not target.url:
        return Result(href, FOUND.because(Reason.UNKNOWN_SITE))
    rest = "" if re.search("[?#]", target.url) else "".join(re.findall("[?#].*", href, re.DOTALL))
    return Result(resolve(target.url + rest) or target.url, None)


def named(name: str, fragment: str) -> str:
    return f"{name}#{fragment}" if fragment else name


def needs_build(cause: str) -> Finding:
    return FOUND.because(Reason.NEEDS_BUILD, f"It is not in the sources. {cause} may provide it.")


def generated_anchor(cause: str) -> Finding:
    return FOUND.because(Reason.FRAGMENT_UNCHECKED, f"The anchor is not in the source. {cause} may provide it.")


def missing_anchor(result: Result, anchor: str, guess: Guess | None, href: str) -> Result:
    finding = FOUND.because(Reason.MISSING_FRAGMENT, f"The page has no anchor named {anchor}.")
    suggestion = guess and "#" in href and with_anchor(href, anchor, guess.name)
    return result._replace(
        finding=replace(finding, suggestion=suggestion or None), is_clear=bool(guess and guess.is_clear)
    )


def suggesting(name: str, finding: Finding, suggestion: str | None, guess: Guess | None, href: str) -> Result:
    if suggestion and guess:
        return Result(name, replace(finding, suggestion=suggestion), is_clear=guess.is_clear)
    if is_web(unquoted := href.strip("`'\"“”‘’<>()[]* ")):
        return Result(name, replace(finding, suggestion=unquoted) if unquoted != href.strip() else finding)
    with_scheme = missing_scheme(f"http://disk/{quote(without_fragment(href), safe='/@+?=&%', errors='replace')}")
    return Result(name, replace(finding, suggestion=with_fragment(with_scheme, href)) if with_scheme else finding)
