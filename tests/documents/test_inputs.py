import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.documents.formats.asciidoc import read_asciidoc
from blink.documents.formats.plain_text import read_plain_text


def hrefs(folder, *words):
    return {source["href"] for link in folder.links(*words) for source in link["sources"]}


def test_a_bare_less_than_sign_in_mdx_is_text(folder):
    folder.write({"a.mdx": "[a](#soil)\n\nKeep x < y\n\n## Soil\n\nSee [b](gone.md) <>c</>\n\n> Note"})

    assert folder.broken() == {"gone.md": "missing_file"}


def test_asciidoc_has_links_only_in_prose(folder):
    text = (
        "= Bees\n:home: https://bees.test\n:imagesdir: img\n\n{home}/hives[Hives], https://bees.test/a. "
        "<https://bees.test/b>\n"
        "link:gone.adoc[more] xref:part.adoc#_wax[] image:comb.png[] image::lost.png[] <<lid>> link:{x}/a[]\n"
        "\\https://escaped.test `https://code.test` +https://plain.test+ video::id[youtube]\n\n"
        "// https://comment.test\n\n////\nlink:a[]\n////\n\n....\nlink:b[]\n....\n\n"
        "[source]\nlink:c[]\n\n  link:d[]\n\n"
        "|===\n|[source]\nlink:e[]\n|===\n\n"
        "// blink-disable-next-line\nlink:off[]\n\n[[roof]]\n== Top\n\ninclude::part.adoc[]\n"
    )
    folder.write({"a.adoc": text, "part.adoc": "== Wax\n\nanchor:lid[] <<roof>> image:comb.png[]", "img/comb.png": ""})

    assert folder.broken().keys() == {"gone.adoc", "lost.png"}
    web = {f"https://bees.test/{name}" for name in ("hives", "a", "b")}
    assert hrefs(folder) == web | {
        "gone.adoc",
        "part.adoc#_wax",
        "comb.png",
        "lost.png",
        "lid",
        "roof",
        "off",
        "part.adoc",
    }


@pytest.mark.parametrize(
    "files",
    [
        {"a.adoc": "[#{part}-lid]\n== Lid\n\n<<hive-lid>>"},
        {"a.qmd": "---\nlisting: posts\n---\n[a](#first-post)"},
    ],
)
def test_an_anchor_that_only_a_build_makes_is_unverified(folder, files):
    assert [link["verdict"] for link in folder.write(files).links()] == ["unverified"]


@pytest.mark.parametrize(
    ("files", "dead"),
    [
        ({"docs.json": '{"navigation": {\n"pages": ["a",\n"gone"]}}', "a.mdx": ""}, "docs.json"),
        ({"_quarto.yml": "book:\n  chapters:\n    - gone.qmd\n    - a.qmd", "a.qmd": ""}, "_quarto.yml"),
        ({"antora.yml": "name: a\nnav:\n- gone.adoc", "modules/ROOT/pages/a.adoc": ""}, "antora.yml"),
    ],
)
def test_a_dead_page_in_the_navigation_is_broken(folder, files, dead):
    [link] = (link for link in folder.write(files).links() if link["verdict"] == "broken")

    assert (link["sources"][0]["page"], link["sources"][0]["line"]) == (dead, 3)


@pytest.mark.parametrize("marker", [{".obsidian/app.json": "{}"}, {}])
def test_wiki_links_name_a_note_anywhere_in_the_vault(folder, marker):
    working = [
        "Hive",
        "care/hive.md",
        "Hive#Lid: on top",
        "Hive#Lid on top#Rim",
        "Hive#^para",
        "comb.png",
        "#Own",
        "Wax",
    ]
    broken = ["Gone", "tools/Hive", "Hive#Roof", "Hive#^other", "#Lid"]
    page = (
        "# Own\n\n"
        + " ".join(f"[[{name}|a]]" for name in working + broken)
        + " `[[Code]]` %% [[Hidden]] %% [[1]](a.md)"
    )
    notes = {"care/Hive.md": "## Lid: on top\n\n### Rim\n\nText. ^para\n", "files/comb.png": "", "Wax.md": ""}

    assert folder.write({**marker, **notes, "a.md": page}).broken().keys() == set(broken)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            'https://a.test/x,\n\n# c\nb.test/y\n"www.c.test"\n',
            ["https://a.test/x", "https://b.test/y", "https://www.c.test"],
        ),
        ("url = 'https://a.test/x'; get(\"https://a.test/y\")\nos.path\n", ["https://a.test/x", "https://a.test/y"]),
        ('{"a": "https:\\/\\/a.test\\/x\\n"} f"https://a.test/{id}"', ["https://a.test/x"]),
        ("name,https://a.test/x,https://a.test/a_(b),\n", ["https://a.test/x", "https://a.test/a_(b)"]),
        ("zope.interface\nruamel.yaml\n", []),
    ],
)
def test_the_addresses_in_any_text(text, found):
    assert [link.href for link in read_plain_text(text).links] == found


def test_a_named_text_file_and_standard_input_are_read(folder, monkeypatch):
    folder.write(
        {"hosts.yml": "a: https://a.test/\nb: https://off.test/ # blink-disable-line", "b.py": "https://b.test/"}
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeff\r\nhttps://c.test/\r\n".encode("utf-16-le"))))

    found = {
        link["url"]: (link["reason"], *(source["page"] for source in link["sources"]))
        for link in folder.links("hosts.yml", "-")
    }

    assert found == {
        "https://a.test/": ("external", "hosts.yml"),
        "https://off.test/": ("excluded", "hosts.yml"),
        "https://c.test/": ("external", "(standard input)"),
    }


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"[]<>{}`+:#,\\\n =", "link:", "xref:", "include::", "https://a.b/", "----\n", ":a: ", "a"])
    )
)
def test_any_text_is_read_and_its_links_lie_within_it(pieces):
    text = "".join(pieces)

    for markup in (read_asciidoc(text), read_plain_text(text)):
        assert all(1 <= link.line <= text.count("\n") + 1 for link in markup.links)


def test_patterns_are_expanded(folder):
    names = ["docs/a.md", "docs/x/b.md", "docs/x/c.py", "docs/node_modules/d.md", "e.md"]
    folder.write({name: f"https://bees.test/{name[-4]}" for name in names})

    assert hrefs(folder, "docs/**/*.md") == hrefs(folder, "./docs/**") == {"https://bees.test/a", "https://bees.test/b"}
    assert hrefs(folder, "**/*.py", "*.md") == {"https://bees.test/c", "https://bees.test/e"}


def test_documents_that_are_not_read_are_mentioned(folder):
    folder.write({"a.md": "", "guide.org": "", "old/b.docx": "", "c.py": ""})

    assert "format (.docx, .org): 2, such as guide.org" in folder.offline().stdout
    assert "not read" not in folder.offline("--exclude-path=old", "--exclude-path=*.org").stdout


def test_the_hook_fails_a_link_to_a_file_that_was_never_added(folder):
    folder.write({"docs/index.md": "[a](new.md) [b](img/a.png) [c](../b.md)", "b.md": ""}).git("init")
    folder.git("add", ".")
    folder.write({"docs/new.md": "", "docs/img/a.png": ""})

    assert folder.broken("--tracked").keys() == {"new.md", "img/a.png"}
    assert "git does not track docs/new.md" in folder.offline("--tracked").stdout
    folder.git("add", ".")
    assert not folder.broken("--tracked")


def test_the_html_of_an_application_is_served_from_its_project(folder):
    page = (
        '<script src="/src/main.ts"></script><img src="/logo.svg"><img src="%PUBLIC_URL%/a.png"><img src="/gone.svg">'
    )
    folder.write({"web/index.html": page, "web/vite.config.ts": "", "web/src/main.ts": "", "web/public/logo.svg": ""})
    folder.write({"web/dist/index.html": '<img src="/logo.svg">'})

    assert folder.broken("--exclude-path=dist").keys() == {"/gone.svg"}
    assert folder.broken("web/dist").keys() == {"/logo.svg"}


def test_a_suggestion_is_another_address_that_may_work(folder):
    folder.write({"a.md": "[a](`https://bees.test/a`) [b](https://example.org/gone.html)"})

    suggestions = [link["suggestion"] for link in folder.links("--site-url=https://example.org/")]

    assert set(suggestions) == {"https://bees.test/a", None}


def test_a_partial_that_is_imported_from_the_root_has_its_anchors(folder):
    page = "import Note from '/docs/_note.mdx'\n\n<Note/>\n\n[a](#wax) [b](#gone)"
    folder.write({"docusaurus.config.js": "", "docs/_note.mdx": "## Wax", "docs/a.mdx": page})

    assert folder.broken().keys() == {"#gone"}


def test_a_baseline_holds_only_the_faults(folder):
    folder.write({"a.md": "[a](gone.md)\n" + "".join(f"https://bees.test/{number}\n" for number in range(400))})

    folder.offline("--output=baseline.json")

    assert [link["url"] for link in json.loads((folder.path / "baseline.json").read_text())["links"]] == ["gone.md"]
    assert folder.offline("--baseline=baseline.json").returncode == 0
