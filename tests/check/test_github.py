import json

from tests.support.web import file, html


def test_the_api_decides_on_a_link_into_a_private_repository(folder, site, other, monkeypatch):
    other.add("/repos/bees/hive", file("application/json", b'{"private": true}'))
    other.add("/repos/bees/open", file("application/json", b'{"private": false}'))
    for path in ("issues/1", "contents/docs/a.md?ref=release/2"):
        other.add(f"/repos/bees/hive/{path}", file("application/json", b"{}"))
    other.add("/repos/bees/hive/pulls/3", html(status=403))
    expected = {
        **dict.fromkeys(
            ("hive", "hive/issues", "hive/issues/1#issuecomment-7", "hive/blob/release/2/docs/a.md#lid"), "ok"
        ),
        **dict.fromkeys(("hive/issues/2", "hive/blob/main/gone.md", "open/wiki/Gone", "gone/issues/1"), "broken"),
        **dict.fromkeys(("hive/pull/3", "hive/wiki/Home"), "unverified"),
    }
    folder.write({"a.md": "\n".join(f"https://github.com/bees/{path}" for path in expected)})
    remaps = ("--remap", "https://github.com/", site.url(), "--remap", "https://api.github.com/", other.url())

    def verdicts():
        links = json.loads(folder.online(*remaps, "--all", "--format=json").stdout)["links"]
        return {link["url"].removeprefix("https://github.com/bees/"): link["verdict"] for link in links}

    assert set(verdicts().values()) == {"broken"} and not other.hits
    monkeypatch.setenv("BLINK_GITHUB_TOKEN", "t0ken")
    assert verdicts() == expected
    assert other.hits["/repos/bees/hive"] == 1
