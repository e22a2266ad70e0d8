import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.documents.formats.markup import Heading
from blink.documents.formats.registry import read_markup
from blink.documents.formats.slugs import SLUG_RULES, heading_anchors

U = "https://bees.test"

# Each text, with the line and the address of every link in it.
CASES = {
    "markdown": [
        ("[![hive](hive.png)](big.png)", "1:hive.png 1:big.png"),
        ("[wax][W]\n\n[w]: wax.md\n[unused]: no.md", "3:wax.md"),
        ("Sting[^a]\n\n[^a]: Read [it](aid.md).\n\n[^b]: Nothing", "3:aid.md"),
        (f"|a|b|\n|-|-|\n|{U}/a|www.bees.test|", f"3:{U}/a 3:http://www.bees.test"),
        ("1. queen\n   - drone\n     - [egg](egg.md)\n- [x] fed\n- [ ] (not)", "3:egg.md"),
        ('Größe\n\n> <div>\n> <img\n>  src="comb.png">', "5:comb.png"),
        (f"({U}/Bee_(insect)), _{U}/b_, {U}/src/__main__.py!", f"1:{U}/Bee_(insect) 1:{U}/b 1:{U}/src/__main__.py"),
        (f"{U}/a。次 http://localhost:PORT/ {U}/{{id}} {U}/?id=<yours>", f"1:{U}/a"),
        (rf'[a]({U}/a\*(b)?x=1&amp;y=2 "Hive") <me@bees.test>', f"1:{U}/a*(b)?x=1&y=2 1:mailto:me@bees.test"),
        (f'<a href="a.md">{U}/shown</a> <code>{U}/code</code>', "1:a.md"),
        (f"~~~\n[a](b)\n~~~\n\n    {U}\n\n`[a](b)` <!-- {U} --> $g[a](b)$\n\n$$\ng[a](b)\n$$", ""),
        ("---\nmatch: '[0-9](x)'\n---\n\n---\nnote: [a](real.md)\n---", "6:real.md"),
        ('!!! tip "Smoke"\n\n    Use [it](smoke.md).\n\n        [a](code.md)', "3:smoke.md"),
        (f"{{% highlight sh %}}\ncurl {U}\n{{% endhighlight %}}\n[a](b.md)", "4:b.md"),
    ],
    "mdx": [
        (f"import A from '{U}'\n\n<Tip>\n      Read [it](a.md). {{/* [b](c) */}}\n</Tip>", "4:a.md"),
        ('<Card x={{a: 1}}\n  href="a.md" src={photo} to={"/x" + y} />', "2:a.md"),
        ('<Tab>\n  ```jsx\n  <a href="no" />\n  ```\n</Tab>\n`<a href="no">` 1 < 2 [a](b.md)', "6:b.md"),
    ],
    "rst": [
        (f"One\n`two <{U}/a>`_ and {U}/b.\n\n.. _name: {U}/c", f"2:{U}/a 2:{U}/b 4:{U}/c"),
        (":pep:`8` and :ref:`hives <hive>`", ""),
        (f"``{U}``::\n\n  {U}\n\n.. {U}\n\n.. code-block:: sh\n   :caption: x\n\n   {U}", ""),
        (f".. function:: fly(a)\n   :noindex:\n\n   .. seealso:: {U}/a", f"4:{U}/a"),
        (f".. figure:: a.png\n   :width: 10\n\n   By {U}/b\n\n.. image:: c.*", f"1:a.png 4:{U}/b"),
        (f".. figure:: a.png\n   :dark: b\n   :target: {U}/a\n\n   By {U}/b", f"3:{U}/a 1:a.png 5:{U}/b"),
        (".. image:: a.png\n   :width: wide\n\n.. |b| image:: b.png\n   :align: center", "1:a.png 4:b.png"),
        (f".. csv-table::\n   :widths: 1 2 3\n   :sortable:\n\n   a, {U}/a", f"5:{U}/a"),
        ('.. raw:: html\n\n   <a href="a.html">a</a>', "3:a.html"),
    ],
    "tex": [
        (rf"9\% of \url{{{U}/a%2Fb}} % \url{{{U}/no}}", f"1:{U}/a%2Fb"),
        (rf"\href[page=2]{{{U}/a\_b\#c}}{{\textbf{{a}}}} \url|{U}/d|", f"1:{U}/a_b#c 1:{U}/d"),
        (rf"\verb+\url{{{U}}}+ \begin{{lstlisting}}\url{{{U}}}\end{{lstlisting}} \iffalse\url{{{U}}}\fi", ""),
        (rf"\newcommand{{\hive}}[1]{{\url{{{U}/#1}}}} \url{{{U}/p#1}} \url{{\base/x}} \url{{/usr/bin}}", f"1:{U}/p#1"),
        (f"a\\\\% \\url{{{U}}}\n\\doi{{10.1000/1}}\\end{{document}}\\url{{{U}}}", "2:https://doi.org/10.1000/1"),
    ],
    "bibtex": [
        (f'@book{{a,\n Url = "{U}/a",\n doi = {{doi:10.1000/a\\_b}}}}', f"2:{U}/a 3:https://doi.org/10.1000/a_b"),
        (f'@string{{h = "{U}"}}\n@misc{{a, url = h # "/a"}}\n@misc{{a, url = {{{U}/b}}}}', f"2:{U}/a 3:{U}/b"),
        (f'@misc{{a, note = "K{{\\"o}}nig \\url{{{U}/a%2F}}"}}', f"1:{U}/a%2F"),
        (f"% @misc{{a, url = {{{U}}}}}\n@comment{{url = {{{U}}}}}", ""),
    ],
}


@pytest.mark.parametrize(("format_name", "text", "links"), [(name, *case) for name in CASES for case in CASES[name]])
def test_links_are_found_where_a_reader_would_see_them(format_name, text, links):
    markup = read_markup(format_name, text)

    assert " ".join(f"{link.line}:{link.href}" for link in markup.links) == links
    assert not markup.problems


def test_a_notebook_gives_the_lines_of_its_file():
    cells = [
        {"cell_type": "code", "source": ["cells[0](x)"]},
        {"cell_type": "markdown", "metadata": {"source": "a book"}, "source": ["# Bee Bread\n", "\n", "[a](b.md)"]},
    ]
    text = json.dumps({"cells": cells}, indent=1)

    markup = read_markup("notebook", text)

    [link] = markup.links
    assert "[a](b.md)" in text.split("\n")[link.line - 1]
    assert "Bee-Bread" in markup.anchors


@pytest.mark.parametrize(
    ("rule", "text", "anchors"),
    [
        ("github", "# Who's in 1.5 (A & B)?\n# The `--dry_run` **way**", "whos-in-15-a--b the---dry_run-way"),
        ("github", "# 🐝 Fly\n# Bär 蜂\n# [Wax](a.md) ![b](c.png)\nHive\n====", "-fly bär-蜂 wax hive"),
        ("github", "# A\n# A\n# A 1\n# GET /bees/{id}\n```\n# no\n```", "a a-1 a-1-1 get-beesid"),
        ("github", "# O(n²) ½ Ⓐ Ⅳ\n# बीज", "on--ⓐ-ⅳ बीज"),
        ("mkdocs", "# Bär & Bee\n# Bär & Bee", "bar-bee bar-bee_1"),
        ("pandoc", "# 3. Wax v1.2 & more\n# 33\n# Notes {-}", "wax-v1.2-more section notes"),
    ],
)
def test_headings_become_anchors(rule, text, anchors):
    assert heading_anchors(read_markup("markdown", text).headings, rule) == set(anchors.split())


PIECES = [*"[](){}<>`$%#\\\"'|@=,* é\n", "\n\n", "    ", "```", U, "<a href=", "<!--", "-->", "\\url", "\\iffalse"]
PIECES += ["@misc{a,", "url=", ".. ", "::", "`_", "!!! a", "\\verb", "www.", "[a]: "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.mark.parametrize("format_name", [*CASES, "notebook"])
@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS)
def test_any_text_is_read_and_its_links_lie_within_it(format_name, text):
    if format_name == "notebook":
        text = json.dumps({"cells": [{"cell_type": "markdown", "source": text.splitlines(True)}]}, indent=1)

    assert all(1 <= link.line <= text.count("\n") + 1 for link in read_markup(format_name, text).links)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", "A", "a 1", "a_1", "a-1"])), st.sampled_from(list(SLUG_RULES)))
def test_each_heading_gets_an_anchor_of_its_own(headings, rule):
    assert len(heading_anchors(map(Heading, headings), rule)) == len(headings)
