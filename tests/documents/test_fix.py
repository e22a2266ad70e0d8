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
