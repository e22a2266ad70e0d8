"""TeX, read token by token as TeX does, for the links that hyperref makes."""

import re
from urllib.parse import quote

from blink.documents.formats.markup import Lines, Markup, RawLink

_TOKEN = re.compile(r"%(?P<comment>.*)|\\(?P<command>[a-zA-Z@]+|.)|(?P<brace>[{}])")
_BRACED = r"\{((?:[^{}\\]++|\\.|\{[^{}]*+\})*+)\}"
_OPTIONS = r"\s*+(?:\[[^\[\]]*+\]\s*+)?"
_ARGUMENT = re.compile(_OPTIONS + _BRACED, re.DOTALL)
_VERBATIM_ARGUMENT = re.compile(rf"\*?(?:\[[^\[\]]*+\])?(?:\s*{_BRACED}|([^\w\s{{}}\\])([^\n]*?)\2)", re.DOTALL)
_VERB = re.compile(r"\*?(.).*?(?:\1|$)", re.MULTILINE)
_CONDITIONAL = re.compile(r"\\(?:(if(?!f\b|thenelse)[a-zA-Z@]*)|(fi|else)\b|.)|%.*")
_VERBATIM_ENVIRONMENT = re.compile(r"(?:\w*[vV]erbatim\w*|lstlisting|minted|comment|tcblisting|filecontents)\*?")
_DEFINITION = re.compile(r"(?:re)?new(?:command|environment)|providecommand|[gex]?def|(?:New|Renew|Declare)\w+Command")
_ESCAPE = re.compile(r"\{\\([_%&#~$])\}|\\(?:string\s*|(?=[_%&#~$]))(.)(?:\{\})?")
_TILDE = re.compile(r"\\textasciitilde(?:\{\}|\s*)")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_LOOK_AROUND = 80  # characters; a bound keeps the time linear


def unescaped(address: str) -> str:
    address = _ESCAPE.sub(lambda escape: escape[1] or escape[2], _TILDE.sub("~", address))
    return re.sub(r"%?\n\s*", "", address).strip()


def doi_url(written: str) -> str | None:
    """Return the resolver's address for a DOI, whatever prefix it is written with."""
    if written.startswith(("http://", "https://")):
        return written
    found = _DOI.search(written)
    return f"https://doi.org/{quote(found[0], safe='/:;()')}" if found else None


def read_tex(text: str) -> Markup:
    return _Reader(text).read()


class _Reader:
    """Walks the tokens of a TeX file, and collects its links."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._lines, self._markup = Lines(text), Markup()
        self._depth = 0
        self._defining_at: int | None = None  # the depth of the macro definition that is being read

    def read(self) -> Markup:
        while token := _TOKEN.search(self._text, self._at):
            self._at = token.end()
            if token["comment"]:
                self._markup.comments.append((self._lines.at(token.start()), token["comment"]))
            elif token["command"]:
                self._command(token["command"])
            elif token["brace"]:
                self._depth += 1 if token["brace"] == "{" else -1
                goes_on = self._text[self._at : self._at + _LOOK_AROUND].lstrip().startswith(("{", "["))
                if self._depth == self._defining_at and not goes_on:
                    self._defining_at = None
        return self._markup

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _command(self, name: str) -> None:
        if name in ("url", "href", "doi"):
            self._link(name)
        elif name == "verb":
            self._take(_VERB)
        elif name in ("lstinline", "Verb", "path", "nolinkurl", "mintinline", "mint"):
            if name.startswith("mint"):
                self._take(_ARGUMENT)
            self._take(_VERBATIM_ARGUMENT)
        elif name == "begin":
            if (environment := self._take(_ARGUMENT)) and _VERBATIM_ENVIRONMENT.fullmatch(environment[1]):
                end = self._text.find(f"\\end{{{environment[1]}}}", self._at)
                if end >= 0 or self._defining_at is None:
                    self._at = end if end >= 0 else len(self._text)
        elif name == "end" and self._text.startswith("{document}", self._at) and not self._depth:
            self._at = len(self._text)
        elif name == "iffalse" and self._defining_at is None:
            self._skip_false_branch()
        elif self._defining_at is None and _DEFINITION.fullmatch(name):
            self._defining_at = self._depth

    def _skip_false_branch(self) -> None:
        if re.search(r"\\let\s*\\[\w@]+\s*=?\s*\\iffalse$", self._text[max(0, self._at - _LOOK_AROUND) : self._at]):
            return
        depth = 1
        for token in _CONDITIONAL.finditer(self._text, self._at):
            depth += bool(token[1]) - (token[2] == "fi")
            if not depth or (depth, token[2]) == (1, "else"):
                self._at = token.end()
                return
        self._at = len(self._text)

    def _link(self, command: str) -> None:
        argument = self._take(_VERBATIM_ARGUMENT if command == "url" else _ARGUMENT)
        if not argument:
            return
        group = argument.lastindex or 1
        written = argument[group]
        href: str | None = unescaped(written)
        if not href or "\\" in href or (self._defining_at is not None and re.search(r"(?<!\\)#\d", written)):
            return  # a macro or its argument fills it in
        if command == "doi":
            href = doi_url(href)
        elif command == "url" and not re.match(r"[a-zA-Z][\w+.-]*:", href):
            href = f"http://{href}" if href.startswith("www.") else None  # it is often used just to typeset a path
        label = _ARGUMENT.match(self._text, self._at) if command == "href" else None
        words = " ".join(re.sub(r"\\[a-zA-Z]+|[{}\\]", "", label[1]).split()) if label else ""
        if href:
            self._markup.links.append(RawLink(href, self._lines.at(argument.start(group)), words, command))
