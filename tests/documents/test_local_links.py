import subprocess
import sys

import pytest

from tests.support.pdfs import pdf

HIVE = "# Hive\n\n## Brood box {#brood}\n\n<a name='lid'></a>\n"


def markdown(*hrefs):
    return "\n\n".join(f"[link](<{href}>)" for href in hrefs)


def html(*hrefs):
    return "\n".join(f'<a href="{href}">link</a>' for href in hrefs)


def test_markdown_links_are_followed_as_a_forge_does(folder):
    working = ["../Hive.md#hive", "/Hive.md#brood", "../Hive.md?plain=1#lid", "../Hive.md#Hive", "/code", "#top"]
    working += ["/code/#tools", "/code/fly.py#L3", "two words.png", "two%20words.png", "{{ base }}/x"]
    broken = {"../hive.md": "wrong_case", "/CODE/fly.py": "wrong_case", "/Hive.md#roof": "missing_fragment"}
    broken |= {"../Hive": "missing_file", "..\\Hive.md": "missing_file", "a%00b": "missing_file"}
    broken |= {"http://": "invalid_url"}
    files = {"Hive.md": HIVE, "code/README.md": "# Tools", "code/fly.py": "", "notes/two words.png": ""}

    assert folder.write({**files, "notes/a.md": markdown(*working, *broken)}).broken() == broken


def test_html_links_are_followed_as_a_server_does(folder):
    broken = {"pictures/": "missing_file", "shop/#wax": "missing_fragment", "about/": "missing_file"}
    page = html("shop/#honey", "shop", "about#us", "/about.html", "/../about.html", "${link}", *broken)
    files = {"shop/index.html": "<h1 id=honey>", "about.html": "<p id=us>", "about/a.png": "", "pictures/a.png": ""}
    files["based.html"] = '<base href="/shop/">' + html("index.html#honey")
    files["old.html"] = ("<meta charset=iso-8859-1>" + html("bär.png")).encode("latin-1")

    assert folder.write({**files, "bär.png": "", "a.html": page}).broken() == broken


def test_sources_of_a_site_may_link_to_its_pages(folder):
    folder.write({"hive.md": "# Bär & Bee", "a.md": markdown("hive#bar-bee", "hive.html", "hive/", "hive#bär--bee")})

    assert folder.broken("--slugs=mkdocs") == {"hive#bär--bee": "missing_fragment"}


def test_links_to_the_published_site_are_checked_on_disk(folder):
    page = html("https://bees.test/v2/a.html", "/v2/", "https://bees.test/v2/b.html", "/v2/c", "/v22/elsewhere")
    folder.write({"site/a.html": page, "site/index.html": ""})

    assert set(folder.broken("site", "--site-url=https://bees.test/v2")) == {"https://bees.test/v2/b.html", "/v2/c"}


def test_a_finding_names_each_line_and_suggests_a_fix(folder):
    folder.write({"hive.md": HIVE, "a.md": "[a](hiev.md)\n\n[b](hiev.md)", "b.html": "\n\n" + html("hiev.md")})

    result = folder.offline()

    assert result.returncode == 1
    assert all(part in result.stdout for part in ("a.md:1", "a.md:3", "b.html:3", "try       hive.md"))


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_reads_the_same_however_it_is_saved(folder, codec, line_end):
    folder.write({"a.md": "# Bär\n\n[a](#bär)\n[b](#b)\n".replace("\n", line_end).encode(codec)})

    assert [(link["verdict"], link["sources"][0]["line"]) for link in folder.links()] == [("broken", 4), ("ok", 3)]


@pytest.mark.parametrize(
    ("name", "link", "comment"),
    [
        ("a.md", "[x](%s)", "<!-- %s -->"),
        ("a.mdx", "[x](%s)", "{/* %s */}"),
        ("a.html", '<a href="%s">x</a>', "<!-- %s -->"),
        ("a.rst", "`x <%s>`__", ".. %s"),
        ("a.tex", "\\href{%s}{x}", "%% %s"),
    ],
)
def test_comments_turn_the_check_off(folder, name, link, comment):
    parts = [comment % "blink-disable-next-line", link % "z", link % "b", comment % "blink-disable", link % "c"]
    folder.write({name: "\n\n".join([*parts, link % "d", comment % "blink-enable", link % "d"])})

    reasons = {link["sources"][0]["href"]: link["reason"] for link in folder.links()}

    assert reasons == {"z": "excluded", "b": "missing_file", "c": "excluded", "d": "missing_file"}


def test_a_comment_in_code_turns_nothing_off(folder):
    folder.write({"a.md": "`<!-- blink-disable -->` [a](b)\n[c](d) <!-- blink-disable-line -->"})

    assert set(folder.broken()) == {"b"}


def test_folders_are_walked_as_git_would(folder):
    names = ["a.md", "out/b.md", "docs/draft.md", "docs/keep.md", "node_modules/c.md", ".github/d.md"]
    folder.write({name: markdown(f"from-{name}") for name in names}).git("init")
    folder.write({".gitignore": "\ufeff/out/\r\ndocs/*.md\r\n", "docs/.gitignore": "!keep.md"})

    assert set(folder.broken()) == {"from-a.md", "from-docs/keep.md", "from-.github/d.md"}
    assert set(folder.broken("docs")) == {"from-docs/keep.md"}
    assert set(folder.broken("out", "docs/draft.md")) == {"from-out/b.md", "from-docs/draft.md"}


def test_only_what_a_branch_broke_is_reported(folder):
    files = {"hive.md": HIVE, "old/gone.png": "", "moved.md": markdown("hive.md", "never.md") + "\n\nText." * 9}
    folder.write({**files, "a.md": markdown("hive.md#hive", "old/gone.png", "long-dead.md"), "b.md": markdown("dead")})
    folder.git("init", "-b", "main")
    folder.commit()
    folder.git("switch", "-c", "topic")
    folder.write({"hive.md": "# Skep", "b.md": markdown("dead", "typo.md")}).git("rm", "old/gone.png")
    folder.commit()
    folder.write({"sub/new.md": markdown("fresh.md")}).git("mv", "moved.md", "sub/moved.md")

    assert set(folder.broken("--changed-since=main")) == {
        "hive.md#hive",
        "old/gone.png",
        "typo.md",
        "fresh.md",
        "hive.md",
    }
    assert "Fetch nowhere" in folder.offline("--changed-since=nowhere").stderr


def test_excluded_and_known_faults_do_not_fail(folder):
    folder.write({"a.md": markdown("/api/x", "b.md")}).offline("--exclude=^/api/", "-o", "known.json")

    assert folder.offline("--exclude=^/api/", "--baseline=known.json").returncode == 0
    assert folder.offline("--baseline=known.json").returncode == 1


@pytest.mark.parametrize(
    ("files", "words", "said"),
    [
        ({}, [], "no document"),
        ({}, ["no.md"], "no such file"),
        ({"a.docx": "PK\0"}, ["a.docx"], "does not read"),
        ({"a.org": ""}, [], "does not know their format (.org)"),
        ({"a.md": ""}, ["*.rst"], "no file matches"),
        ({"a.md": ""}, ["-", "--fix"], "cannot rewrite standard input"),
        ({"a.ipynb": "{\n"}, [], "a.ipynb: line 2"),
        ({"a.rst": "*a " * 4000}, [], "longer than the limit"),
        ({"a.bib": "@misc{a, url = {"}, [], "a.bib: the entry at line 1"),
        ({"a.md": "[a](bär.md)".encode("latin-1")}, [], "not UTF-8"),
        ({"mkdocs.yml": "nav: [", "docs/a.md": ""}, [], "mkdocs.yml: line 2 is not valid YAML"),
        ({"a.md": ""}, ["--tracked"], "not in a git repository"),
        ({"a.md": ""}, ["--sources=nowhere"], "no folder nowhere"),
    ],
)
def test_what_cannot_be_checked_never_looks_clean(folder, files, words, said):
    result = folder.write(files).offline(*words)

    assert result.returncode == 2
    assert said in result.stdout + result.stderr


def test_a_large_folder_is_read_by_several_processes(folder):
    folder.write({f"{n}.html": html(f"{n + 1}.html#end") + " " * 900_000 + "<p id=end>" for n in range(4)})

    assert "3 ok, 1 broken" in folder.blink("files").stdout


def test_offline_runs_load_neither_scrapy_nor_a_stray_configuration(folder):
    folder.write({"a.md": "https://bees.test/", "linkcheck.yaml": "nonsense: 1"})
    script = "import sys, blink.cli.main as m; sys.exit(m.main(['files', '--no-external']) or 'scrapy' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_links_in_and_to_pdfs_are_checked(folder):
    rules = pdf(["Hive.md#hive"], ["lost.pdf"], destinations=["intro"])
    good, bad = ["rules.pdf#page=2", "rules.pdf#intro", "rules.pdf#zoom=50"], ["rules.pdf#page=3", "rules.pdf#outro"]
    folder.write({"Hive.md": HIVE + markdown(*good, *bad), "rules.pdf": rules, "torn.pdf": rules[:200]})

    assert folder.broken() == {"lost.pdf": "missing_file", **dict.fromkeys(bad, "missing_fragment")}


def test_an_address_without_its_scheme_is_suggested_with_its_fragment(folder):
    folder.write({"a.md": "[a](www.bees.test/hives#roof)"})

    assert "https://www.bees.test/hives#roof" in folder.offline().stdout
