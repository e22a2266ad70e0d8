import json

from tests.support.web import redirect


def test_only_the_links_that_moved_are_rewritten(folder, site):
    old, new = site.add("/old?a=1&b=2", redirect("/new?a=1&b=2", 301)), site.add("/new?a=1&b=2")
    longer = site.add("/old?a=1&b=22")

    def files(url):
        escaped, in_tex = url.replace("&", "&amp;"), url.replace("&", "\\&")
        cells = [{"cell_type": "code", "source": [old]}, {"cell_type": "markdown", "source": [f"[a]({url})"]}]
        markdown = f"\ufeff[a]({url}) `{old}` {longer}\r\n{url}.\r\n\r\n<!-- blink-disable -->\r\n\r\n{old}"
        return {
            "a.md": markdown.encode(),
            "b.md": f"\ufeffBär <{url}>".encode("utf-16-be"),
            "a.html": f'<meta charset=latin1>ä<a href="{escaped}">{old}</a><!-- {old} -->'.encode("latin-1"),
            "a.tex": f"\\href{{{in_tex}}}{{a}} % {old}".encode(),
            "a.ipynb": json.dumps({"cells": cells}).encode(),
        }

    result = folder.write(files(old)).online("--fix")

    assert {name: (folder.path / name).read_bytes() for name in files(new)} == files(new)
    assert "rewrote 5 links in 5 files" in result.stdout


def test_a_doubtful_redirect_is_left(folder, site):
    for path in ("/", "/login", "/page"):
        site.add(path)
    ends = {"/a": ("/", 301), "/b": ("/login", 301), "/c": ("/page", 302), "/d": ("/missing", 301)}
    text = "\n".join(site.add(path, redirect(*end)) for path, end in ends.items())
    site.add("/10.1000/1", redirect("/page", 301))
    text += "\nhttps://doi.org/10.1000/1"

    folder.write({"a.md": text}).online("--fix", "--remap", "https://doi.org/", site.url())

    assert (folder.path / "a.md").read_text() == text
    assert site.hits["/10.1000/1"]


def test_a_dry_run_prints_a_patch_that_git_applies(folder, site):
    old, new = site.add("/old", redirect("/new", 308)), site.page("/new", "<h2 id=wax>Wax</h2>")
    folder.write({"a.md": f"# A\n\n[a]({old}#wax)"}).git("init")

    patch = folder.online("--fix", "--dry-run").stdout

    assert old in (folder.path / "a.md").read_text()
    folder.write({"fix.patch": patch}).git("apply", "fix.patch")
    assert (folder.path / "a.md").read_text() == f"# A\n\n[a]({new}#wax)"


def test_a_patch_applies_beside_a_secret_that_the_report_hides(folder):
    beside = "[b](lost.md?token=hunter2)"
    folder.write({"a.md": f"[a](feding.md)\n{beside}\n", "feeding.md": ""}).git("init")

    result = folder.online("--fix", "--dry-run")

    folder.write({"fix.patch": result.stdout}).git("apply", "fix.patch")
    assert (folder.path / "a.md").read_text() == f"[a](feeding.md)\n{beside}\n"
    assert "token=***" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_clear_slip_is_repaired_and_nothing_else(folder):
    def page(path, anchor):
        links = f"[feding.md]({path}) `feding.md` [a](hive.md#{anchor})\r\n\r\n<a href='{path}'>a</a>"
        return f"{links} [two near](note-c.md) [another](part-3.md) [far](hive.md#roof)".encode()

    others = dict.fromkeys(("feeding.md", "note-a.md", "note-b.md", "part-2.md"), "")
    folder.write({**others, "hive.md": "## Brood box", "a.md": page("feding.md", "brood-bx")})

    result = folder.offline("--fix")

    assert (folder.path / "a.md").read_bytes() == page("feeding.md", "brood-box")
    assert "rewrote 2 links in 1 file" in result.stdout and "3 broken links" in result.stdout


def test_links_follow_a_file_that_git_saw_renamed(folder):
    def files(source, address):
        page = f"[a]({source}#lid) [b](../{address}/)"
        return {"mkdocs.yml": f"nav:\n  - Hive: {source}\n", "docs/a.md": page, "README.md": f"[a](docs/{source})"}

    folder.write({**files("hive.md", "hive"), "docs/hive.md": "## Lid", "docs/care/x.md": ""}).git("init")
    folder.commit()
    folder.git("mv", "docs/hive.md", "docs/skep.md")
    folder.commit()
    folder.git("mv", "docs/skep.md", "docs/care/box.md")

    assert folder.offline("--fix").returncode == 0
    assert {name: (folder.path / name).read_text() for name in files("", "")} == files("care/box.md", "care/box")


def test_the_links_of_a_moved_file_are_repaired(folder):
    folder.write({"a.md": "[a](hive.md)", "hive.md": "", "sub/x.md": ""}).git("init")
    folder.commit()
    folder.git("mv", "a.md", "sub/a.md")

    folder.offline("--fix")

    assert (folder.path / "sub/a.md").read_text() == "[a](../hive.md)"


def test_a_generators_own_forms_are_repaired_in_place(folder):
    def files(page, anchor):
        return {
            "h/content/a.md": f'[a]({{{{< ref "{page}.md#brood-box" >}}}}) [b]({{{{< ref "feeding#{anchor}" >}}}})',
            "s/index.rst": f":doc:`A <{page}>` :ref:`{anchor}`\n\n.. toctree::\n\n   {page}\n",
        }

    folder.write({"h/hugo.toml": "", "h/content/feeding.md": "## Brood box", "s/conf.py": "project = 'A'"})
    folder.write({"s/feeding.rst": ".. _brood-box:\n\nBox\n===\n", **files("feding", "brood-bx")})

    assert folder.offline("--fix").returncode == 0
    assert {name: (folder.path / name).read_text() for name in files("", "")} == files("feeding", "brood-box")


def test_a_good_link_that_is_written_like_a_broken_one_is_left(folder):
    page = '![a](comb.png)\n\n<img src="%s">'
    folder.write({"mkdocs.yml": "", "docs/a.md": page % "comb.png", "docs/comb.png": ""}).offline("--fix")

    assert (folder.path / "docs/a.md").read_text() == page % "../comb.png"
