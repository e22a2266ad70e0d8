import pytest

from tests.support.web import html, redirect

TEMPLATE = """{{ statistics.num_fine }} fine{{ unknown }}
{% for file in permanent %}{{ file.path }} {{ file.num_errors }} {{ file.defects[0] | join(' ') }}{% endfor %}
{{ redirects[0].redirects[0][2] }} {{ exceptions[0].num_exceptions }} {{ access_errors }}"""


def test_a_project_set_up_for_salted_works_unchanged(folder, site):
    urls = [site.url("/no"), site.add("/old", redirect(site.add("/new"), 301)), site.add("/shut", html(status=401))]
    settings = f"""\ufeff[FILES]
        searchpath = pages
        file_types = markdown
        [BEHAVIOR]
        num_workers = automatic
        user_agent = keeper/1
        ignore_urls = {site.url("/a%20b")}, {site.url("/c")}
        raise_for_dead_links = False
        [TEMPLATE]
        template_searchpath = looks
        template_name = mine.jinja
        write_to = out.txt
        base_url = https://bees.test/
        """
    page = " ".join(f"[see]({url})" for url in [*urls, site.url("/a%20b"), site.url("/c")])
    folder.write({"salted-linkcheck.ini": settings.replace("\n        ", "\r\n"), "looks/mine.jinja": TEMPLATE})

    result = folder.write({"pages/a.md": page, "pages/b.html": "<img src=no.png>"}).online()

    assert result.returncode == 0
    assert (folder.path / "out.txt").read_text() == f"1 fine\nhttps://bees.test/a.md 1 {urls[0]} see 404\n301 1 None"
    assert {request.headers["user-agent"] for request in site.requests} == {"keeper/1"}


def test_the_cache_lasts_as_long_as_asked(folder, site):
    folder.write({"a.md": site.add("/page"), "old.sqlite3": b"SQLite format 3\0"})
    hits = []
    for hours in ("5", "5", "0"):
        folder.online("-i", "a.md", "--cache_file", "old.sqlite3", "--dont_check_again_within_hours", hours)
        hits.append(site.hits["/page"])

    assert hits == [1, 1, 2]
    assert (folder.path / "old.sqlite3").read_bytes() == b"SQLite format 3\0"


def test_flags_beat_the_file(folder):
    folder.write({"a.md": "[a](b)", "salted-linkcheck.ini": "[BEHAVIOR]\nraise_for_dead_links = no"})

    result = folder.offline("--raise_for_dead_links", "True", "--template_name", "default.md.jinja")

    assert (result.returncode, result.stdout[0]) == (1, "#")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[TEMPLATE]\nwrite_to = ../outside.txt", "leads out of this folder"),
        ("[BEHAVIOR]\ntimeuot = 3", "Did you mean timeout"),
        ("[BEHAVIOR]\ntimeout = soon", "timeout:"),
        ("[OTHER]", "not a section"),
        ("timeout = 3", "not a valid INI"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(folder, settings, said):
    result = folder.write({"a.md": "", "salted-linkcheck.ini": settings}).offline()

    assert result.returncode == 2
    assert said in result.stderr
