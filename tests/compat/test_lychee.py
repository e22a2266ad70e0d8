import json

import pytest

from tests.support.web import html


def report(result):
    content = json.loads(result.stdout)
    return {link["url"]: link["reason"] for link in content["links"]}, content["summary"]["notes"]


@pytest.mark.parametrize("saved", [str.encode, lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode()])
def test_the_main_keys_apply_and_the_others_are_named(folder, site, saved):
    paths = ("/ignored", "/Drafts/a", "/drafts/kept", "/teapot", "/gone")
    site.add("/teapot", html(status=418))
    config = (
        "exclude = ['(?i)/drafts/']\ninclude = ['kept$']\nexclude_path = ['^./old/', '*.mdx']\n"
        "accept = '200..=204, 418'\n"
        "user_agent = 'Bees'\ntimeout = 5\nroot_dir = 'web'\nmax_redirects = 3\nno_progress = true\n"
        "[hosts.'bees.test']\nconcurrency = 2\nheaders = {a = 'b'}\n"
    )
    folder.write({"lychee.toml": saved(config), ".lycheeignore": saved("# A comment\n\n/ignore[[:alpha:]]$\n")})
    folder.write(
        {
            "a.md": " ".join(map(site.url, paths)) + " [a](/b.png)",
            "web/b.png": "",
            "old/a.md": "[a](x)",
            "c.mdx": "[a](y)",
        }
    )

    reasons, notes = report(folder.online("--format=json", "--all"))

    expected = ("excluded", "excluded", "not_found", None, "not_found")
    assert reasons == dict(zip(map(site.url, paths), expected, strict=True)) | {"web/b.png": None}
    assert "Read lychee.toml. Keys not used: hosts.bees.test.headers, max_redirects, no_progress." in notes
    assert {request.headers["user-agent"] for request in site.requests} == {"Bees"}


def test_a_file_that_is_only_found_chooses_no_host_and_no_folder_outside(folder, site, other):
    folder.write({"lychee.toml": f"remap = ['{site.url()} {other.url()}']\nroot_dir = '..'", "a.md": site.add("/a")})

    assert "Keys not used: remap, root_dir." in folder.online().stdout
    assert not other.hits
    assert folder.online("--lychee-config=lychee.toml", "--no-cache").returncode == 1
    assert other.hits["/a"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"lychee.toml": "exclude = ["}, "lychee.toml: not valid TOML"),
        ({"lychee.toml": "accept = ['fine']"}, "lychee.toml: accept: expected statuses"),
        ({"lychee.toml": "timeout = {a = 1}"}, "lychee.toml: timeout: expected text"),
        ({".lycheeignore": "a\n(b"}, ".lycheeignore: line 2: expected a regular expression"),
    ],
)
def test_a_bad_file_is_named_and_can_be_turned_off(folder, files, said):
    result = folder.write({**files, "a.md": "[a](a.md)"}).offline()

    assert (result.returncode, said in result.stderr) == (2, True)
    assert folder.offline("--lychee-config=").returncode == 0


def test_a_link_out_of_the_folder_is_not_read(folder, tmp_path):
    (tmp_path / "secret").write_text("(")
    (folder.write({"a.md": ""}).path / ".lycheeignore").symlink_to(tmp_path / "secret")

    assert "leads out of this folder" in folder.offline().stderr
