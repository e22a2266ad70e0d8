"""The literal values in a JavaScript or TypeScript module, read without running it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

SPREAD = "..."  # the key, in an object, of the entries that cannot be read

_TOKEN = re.compile(
    r"""\s+|//[^\n]*|/\*.*?(?:\*/|\Z)
    | (?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\$]|\\.|\$\{(?:[^{}]|\{[^{}]*+\})*+\}|\$)*+`)
    | (?P<word>[\w$]+)
    | (?P<sign>\.\.\.|=>|[=!]==?|\?\?|\?\.|\|\||&&|.)""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"/(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/\w*")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LITERALS = {"true": True, "false": False, "null": None, "undefined": None}
_PREFIXES = frozenset(("await", "async", "new", "function", "typeof", "as", "satisfies", "in", "instanceof", "return"))
_MAX_STEPS = 200_000
_MAX_STRING_LENGTH = 10_000
_MAX_TYPE_NODES = 40  # between a constant's name and its `=`
_MAX_IMPORT_NODES = 8  # names in braces count as one
_MAX_DIGITS = 19  # converting more is slow, and no setting has them


@dataclass(frozen=True)
class Computed:
    """A value that only running the code would tell, with what it may turn out to be."""

    options: tuple[object, ...] = ()


@dataclass(frozen=True)
class Call:
    """The call of a function that comes from a package."""

    name: str  # that of the package, if the function is imported
    arguments: tuple[object, ...]


class _Node(NamedTuple):
    kind: str  # "string", "word", "sign", or the bracket that opens a group
    text: str = ""
    children: Sequence["_Node"] = ()


_Nodes = Sequence[_Node]
Importer = Callable[[str], object]  # returns a `Module`, the data of a JSON file, or None for a package


class Module:
    """Evaluates the constants of one module, as far as they are literal."""

    def __init__(self, text: str, importer: Importer = lambda _: None) -> None:
        self._importer = importer
        self._expressions: dict[str, _Nodes] = {}
        self._imports: dict[str, tuple[str, str]] = {}
        self._values: dict[str, object] = {}
        self._steps = 0
        self._declare(_parse(text))

    def value_of(self, name: str = "default") -> object:
        if name not in self._values:
            self._values[name] = Computed()  # for a name that refers to itself
            if name in self._expressions:
                self._values[name] = self._evaluate(self._expressions[name])
            elif name in self._imports:
                self._values[name] = self._import(*self._imports[name])
        return self._values[name]

    def _import(self, source: str, name: str) -> object:
        module = self._importer(source)
        if isinstance(module, Module):
            return module.value_of(name)
        if module is None:
            return Call(source, ())
        return module.get(name, module) if isinstance(module, dict) else module

    def _declare(self, nodes: _Nodes) -> None:
        for index, node in enumerate(nodes):
            if node.kind != "word":
                continue
            texts = [later.text for later in nodes[index + 1 : index + 4]]
            if node.text in ("const", "let", "var") and texts and nodes[index + 1].kind == "word":
                equals = next(
                    (at for at in range(index, min(index + _MAX_TYPE_NODES, len(nodes))) if _is(nodes[at], "=")), None
                )
                if equals:
                    self._expressions.setdefault(texts[0], _statement(nodes, equals + 1))
            elif node.text == "function" and texts and nodes[index + 1].kind == "word":
                self._expressions.setdefault(texts[0], _statement(nodes, index))
            elif node.text == "export" and texts[:1] == ["default"]:
                self._expressions["default"] = _statement(nodes, index + 2)
            elif node.text == "module" and texts == [".", "exports", "="]:
                self._expressions["default"] = _statement(nodes, index + 4)
            elif node.text == "import":
                self._declare_imports(nodes[index + 1 : index + 1 + _MAX_IMPORT_NODES])
        for node in nodes:
            if node.children:
                self._declare(node.children)

    def _declare_imports(self, nodes: _Nodes) -> None:
        source = next((index for index, node in enumerate(nodes) if node.kind == "string"), 0)
        for node in nodes[: max(0, source - 1)]:
            if node.kind == "word":
                self._imports[node.text] = nodes[source].text[1:-1], "default"
            for names in filter(None, _split(node.children, ",")):
                self._imports[names[-1].text] = nodes[source].text[1:-1], names[0].text

    def _evaluate(self, nodes: _Nodes) -> object:
        self._steps += 1
        while nodes and nodes[0].kind == "word" and nodes[0].text in ("await", "async", "new"):
            nodes = nodes[1:]
        if not nodes or self._steps > _MAX_STEPS:
            return Computed()
        if len(nodes) == 1:
            return self._primary(nodes[0])
        arrow = _split(nodes, "=>")
        if nodes[0].text == "function" or (len(arrow) > 1 and len(_split(arrow[0], "?")) == 1):
            return self._function(nodes[len(arrow[0]) + 1 :] if len(arrow) > 1 else nodes[-1:])
        if len(branches := _split(nodes, "?")) > 1:
            options = (part for branch in branches[1:] for part in _split(branch, ":"))
            return Computed(tuple(map(self._evaluate, options)))
        if len(parts := _split(nodes, "||", "??", "&&")) > 1:
            return Computed(tuple(map(self._evaluate, parts)))
        if len(parts := _split(nodes, "+")) > 1:
            return _joined(list(map(self._evaluate, parts)))
        return self._chain(_split(nodes, "as", "satisfies")[0] or nodes)

    def _function(self, body: _Nodes) -> Computed:
        if body and body[0].kind == "{":
            statements = body[0].children
            returns = [index for index, node in enumerate(statements) if _is(node, "return")]
            body = _statement(statements, returns[-1] + 1) if returns else ()
        return Computed((self._evaluate(body),))

    def _chain(self, nodes: _Nodes) -> object:
        """Evaluate a value with the members and calls that follow it."""
        value, name = self._primary(nodes[0]), nodes[0].text
        for index, node in enumerate(nodes[1:], 1):
            if node.kind == "(":
                value = self._call(value, name, tuple(self._items(node.children)))
            elif node.kind == "word" and nodes[index - 1].text in (".", "?."):
                name = f"{name}.{node.text}"
                if isinstance(value, dict):
                    value = value.get(node.text, Computed())
                elif not (isinstance(value, list) and node.text in ("filter", "concat")):
                    value = Computed()
            elif nodes[index - 1].text == "<" or node.text in (".", "?.", "!", "<", ">"):
                continue  # a type argument changes no value
            else:
                return Computed()
        return value

    def _call(self, callee: object, name: str, arguments: tuple[object, ...]) -> object:
        first = arguments[0] if arguments else None
        if name in ("require", "import") and isinstance(first, str):
            return self._import(first, "default")
        if name == "require.resolve":
            return first
        if isinstance(callee, list):
            added = arguments if name.endswith(".concat") else ()
            return [*callee, *(item for part in added for item in (part if isinstance(part, list) else [part]))]
        if isinstance(callee, Computed) and callee.options:
            return Computed(
                (*callee.options, *(argument for argument in arguments if isinstance(argument, dict | Call)))
            )
        return Call(callee.name if isinstance(callee, Call) else name, arguments)

    def _primary(self, node: _Node) -> object:
        match node.kind:
            case "string":
                return self._string(node.text)
            case "word" if node.text.isdecimal() and len(node.text) <= _MAX_DIGITS:
                return int(node.text)
            case "word":
                return _LITERALS[node.text] if node.text in _LITERALS else self.value_of(node.text)
            case "(":
                return self._evaluate(node.children)
            case "[":
                return list(self._items(node.children))
            case "{":
                return dict(self._entries(node.children))
        return Computed()

    def _string(self, quoted: str) -> object:
        pieces = re.split(r"\$\{(.*?)\}", quoted[1:-1], flags=re.DOTALL) if quoted[0] == "`" else [quoted[1:-1]]
        return _joined(
            [
                self._evaluate(_parse(piece)) if index % 2 else re.sub(r"\\(.)", r"\1", piece)
                for index, piece in enumerate(pieces)
            ]
        )

    def _items(self, nodes: _Nodes) -> Iterator[object]:
        for item in filter(None, _split(nodes, ",")):
            value = self._evaluate(item[1:] if _is(item[0], SPREAD) else item)
            if _is(item[0], SPREAD) and isinstance(value, list):
                yield from value[:_MAX_STRING_LENGTH]
            else:
                yield value

    def _entries(self, nodes: _Nodes) -> Iterator[tuple[str, object]]:
        for first, *rest in filter(None, _split(nodes, ",")):
            key = (
                self._evaluate(first.children if first.kind == "[" else [first]) if first.kind != "word" else first.text
            )
            if _is(first, SPREAD):
                spread = self._evaluate(rest)
                if isinstance(spread, Call) and len(spread.arguments) == 1:  # as of `defineConfig`
                    spread = spread.arguments[0]
                yield from spread.items() if isinstance(spread, dict) else [(SPREAD, spread)]
            elif not isinstance(key, str):
                yield SPREAD, Computed()
            elif not rest:
                yield key, self.value_of(key)
            elif _is(rest[0], ":"):
                yield key, self._evaluate(rest[1:])
            else:
                yield rest[0].text if key == "async" and rest[0].text else key, self._function(rest[-1:])


def _parse(text: str) -> list[_Node]:
    """Cut a script into tokens, and nest them by their brackets."""
    groups: list[list[_Node]] = [[]]
    closers: list[str] = []
    at = 0
    while token := _TOKEN.match(text, at):
        at, kind, nodes = token.end(), token.lastgroup, groups[-1]
        follows_value = nodes and nodes[-1].kind != "sign" and nodes[-1].text != "return"
        if token[0] == "/" and not follows_value and (regex := _REGEX.match(text, token.start())):
            at = regex.end()
            nodes.append(_Node("regex"))
        elif token[0] in _CLOSERS:
            groups.append([])
            closers.append(_CLOSERS[token[0]])
            nodes.append(_Node(token[0], "", groups[-1]))
        elif closers[-1:] == [token[0]]:
            groups.pop()
            closers.pop()
        elif kind:
            nodes.append(_Node(kind, token[0]))
    return groups[0]


def _is(node: _Node, text: str) -> bool:
    return node.text == text


def _split(nodes: _Nodes, *separators: str) -> list[list[_Node]]:
    parts: list[list[_Node]] = [[]]
    for node in nodes:
        if node.text in separators:
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def _statement(nodes: _Nodes, start: int) -> _Nodes:
    """Return the expression at an index. With no semicolon, it ends where a word follows a whole value."""
    for index in range(start + 1, len(nodes)):
        before, node = nodes[index - 1], nodes[index]
        is_whole = (before.kind != "sign" or before.text == ">") and before.text not in _PREFIXES
        if _is(node, ";") or (is_whole and node.kind == "word" and node.text not in ("as", "satisfies", "in")):
            return nodes[start:index]
    return nodes[start:]


def _joined(parts: list[object]) -> object:
    texts = [part for part in parts if isinstance(part, str)]
    return "".join(texts)[:_MAX_STRING_LENGTH] if len(texts) == len(parts) else Computed()
