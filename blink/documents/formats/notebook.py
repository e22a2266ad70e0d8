"""The Markdown cells of a Jupyter notebook, with the lines of the file that holds them."""

import json
import re
from collections.abc import Iterator
from functools import partial

from blink.documents.formats.markdown import read_markdown
from blink.documents.formats.markup import Lines, Markup

_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def read_notebook(text: str) -> Markup:
    markup = Markup()
    try:
        cells = list(_markdown_cells(text))
    except json.JSONDecodeError as error:
        return Markup(problems=[f"line {error.lineno} is not valid JSON"])
    except (LookupError, TypeError, AttributeError):
        return Markup(problems=["it is not a notebook of format 4"])
    for source, file_lines in cells:
        cell = read_markdown(source)
        markup.merge(cell, partial(_line_in_file, file_lines))
        markup.anchors.update(heading.text.replace(" ", "-") for heading in cell.headings)  # as Jupyter does
    return markup


def _line_in_file(file_lines: list[int], line: int) -> int:
    return file_lines[min(line, len(file_lines)) - 1]


def _markdown_cells(text: str) -> Iterator[tuple[str, list[int]]]:
    """Yield each cell's text, and for each line of that its line in the file."""
    lines, decoder, keys = Lines(text), json.JSONDecoder(), _SOURCE_KEY.finditer(text)
    for cell in json.loads(text)["cells"]:
        for key in keys:
            source, end = decoder.raw_decode(text, key.end())
            if source == cell["source"]:  # metadata may have a key of that name, too
                break
        else:
            raise LookupError
        if cell["cell_type"] != "markdown":
            continue
        pieces, file_lines, at_line_start = [], [], True
        for string in _STRING.finditer(text, key.end(), end):
            piece = re.sub(r"\r\n?", "\n", json.loads(string[0])).encode(errors="replace").decode()
            pieces.append(piece)
            if piece:
                lines_begun = piece[:-1].count("\n") + (1 if at_line_start else 0)
                file_lines += [lines.at(string.start())] * lines_begun
                at_line_start = piece.endswith("\n")
        yield "".join(pieces), file_lines
