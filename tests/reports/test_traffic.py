import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blink.errors import BlinkError
from blink.reports.priority import rank
from blink.reports.traffic import NotFound, read_traffic
from tests.support.reports import SITE, link, report_of

EXPORTS = {
    "ga4": "# ------\n# Pages\n# ------\n\nPage path and screen class,Views,Active users\n,1290,9,Grand total\n"
    "/,1234,5\n/guide/,50,4\n/guide/?utm_source=x,6,1\n(not set),3,1\n",
    "universal": '# All Web Site Data\n\nPage,Pageviews,Unique Pageviews\n/,"1,234",9\n/guide/index.html,56,1\n'
    ',"1,290",10\n\nDay Index,Pageviews\n1/2/24,700\n',
    "plausible": "name,visitors,pageviews,bounce_rate\n/,9,1234,40\n/guide,3,56,10\n",
    "matomo": "Label\tUnique Pageviews\tPageviews\tMetadata: url\n/index\t1\t1234\thttps://www.example.org/\n"
    "blog\t1\t9\t\n/guide/index\t1\t56\thttp://example.org/guide/\n",
    "matomo report": "Websites\nlabel,nb_visits,revenue\nnews.example/story,4,$0\n\n"
    "Page URLs\nlabel,nb_visits,nb_hits\n/index,9,1234\nPage URL not defined,1,1\n/guide/index.htm,2,56\n\n"
    "Entry pages\nlabel,entry_nb_visits,entry_bounce_count,bounce_rate\n/index,9,1,11%\n\n"
    "Exit pages\nlabel,nb_visits,exit_nb_visits\n/index,9,1\n\nOutlinks\nNo data available\n",
    "plausible by day": '"date","hostname","page","visits","visitors","pageviews"\n'
    '"2026-02-09","example.org","/",8,8,1200\n"2026-02-10","example.org","/",1,1,34\n'
    '"2026-02-10","example.org","/guide",1,1,56\n',
    "spreadsheet": "Our traffic;\r\n;\r\n URL ;Page Views\r\nexample.org/;1.234\r\n;\r\nguide/;56,0\r\nTotal;1.290\r\n",
    "live site": "url,views\nhttps://live.example/,1 234\nhttps://live.example/guide/,56\n",
    "exponent": "[Draft] views\npath,views\n/,1.234E+03\n/guide/,56\n",
    "objects": '[{"path": "/", "views": 1234}, {"path": "/guide/", "views": "56"}]',
    "mapping": '{"/": 1234, "/guide/": 56}',
    "matomo json": '[{"label": "/index", "nb_hits": 1234, "url": "https://example.org/"}, {"label": "guide", '
    '"nb_hits": 56, "subtable": [{"label": "/index", "nb_hits": 56, "url": "https://example.org/guide/"}]}]',
    "plausible api": '{"query": {"dimensions": ["event:page"], "metrics": ["visitors", "pageviews"]}, "results": ['
    '{"dimensions": ["/"], "metrics": [1, 1234]}, {"dimensions": ["/guide/"], "metrics": [1, 56]}]}',
    "ga4 api": json.dumps(
        {
            "dimensionHeaders": [{"name": "pagePath"}],
            "metricHeaders": [{"name": "screenPageViews"}],
            "rows": [
                {"dimensionValues": [{"value": path}], "metricValues": [{"value": views}]}
                for path, views in (("/", "1234"), ("/guide/", "56"))
            ],
        }
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "export").write_text(text, encoding)
        return read_traffic(tmp_path / "export", SITE)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("tool", EXPORTS)
def test_every_export_gives_the_same_views(read, tool, encoding):
    traffic = read(EXPORTS[tool], encoding)

    assert (traffic.views_of(SITE), traffic.views_of(f"{SITE}guide/"), sum(traffic.views.values())) == (1234, 56, 1290)
    assert traffic.not_found == []


@pytest.mark.parametrize(
    "text",
    [
        "path,views\n/,9\n\ntarget,referrer,views\n/old,/,3\n/old,https://example.org/,4\n",
        "url,referrer,views\n/,,9\n/old,/,7\n",
        "url,referrer,status,views\n/,google.com,200,9\n/old,/,404,7\n",
        "Page path,Page title,Page referrer,Views\n/,Home,x.example,9\n/old,Page not found,/,7\n",
        "label,nb_hits\n/,9\n404/URL = %2Fold/From = https%3A%2F%2Fexample.org%2F,7\n",
        '{"pages": {"/": 9}, "not_found": [{"url": "/old", "referrer": "/", "views": 7}]}',
    ],
)
def test_visitors_who_met_a_404(read, text):
    traffic = read(text)

    assert (traffic.views, traffic.not_found) == ({SITE: 9}, [NotFound(f"{SITE}old", SITE, 7)])


def test_a_matomo_404_title_may_name_no_referrer(read):
    assert read("label,nb_hits\n404/URL = /old,7\n").not_found == [NotFound(f"{SITE}old", "", 7)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "found no header row"),
        ("page,views\nHome,3\n", "no row has a page"),
        ("page,views\n/,3\n/a,12.5\n", "line 3: expected a whole number of views, not '12.5'"),
        ("page,views\n/,1,234\n", "line 2 has more cells than the header"),
        ('[{"page": "/", "views": -1}]', r"\$\[0\]: expected a whole number"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(BlinkError, match=message):
        read(text)


def test_accents_match_however_they_are_composed(read):
    assert read("path,views\n/cafe\u0301,5\n").views_of(f"{SITE}caf%C3%A9") == 5


def test_visitors_counts_win_and_unlisted_pages_count(shown):
    Path("t.csv").write_text("url,referrer,views\n/a,,100\n/b,,50\n/c,,20\n/d,,1\n/x,/d,7\n/x,news.example/s,300\n")
    traffic = read_traffic("t.csv", SITE)
    pages = [SITE + name for name in "dcba"]
    listed = traffic.pages_to_list(f"{SITE}x", pages, 2)
    busy = link("x", pages=[page.removeprefix(SITE) for page in listed], count=4)
    busy.views = traffic.total_views(pages)

    out = shown(report_of(link("y", count=99), busy), "--traffic", "t.csv", "--max-sources", "2", "--format", "json")[1]

    first, second = json.loads(out)["links"]
    assert (first["views"], first["source_count"]) == (100 + 50 + 20 + 7 + 300, 5)
    assert [(source["page"], source["views"]) for source in first["sources"]] == [
        ("https://news.example/s", 300),
        (f"{SITE}a", 100),
    ]
    assert (first["priority"], second["priority"]) == ("high", "low")


@pytest.mark.parametrize(
    ("weights", "initials"), [([8, 7, 6, 5, 4, 3, 2, 1], "hhmmllll"), ([5], "h"), ([9, 1, 1, 1], "hlll"), ([0], "l")]
)
def test_ranks_by_quarter(weights, initials):
    assert "".join(priority[0] for priority in rank(dict(enumerate(weights))).values()) == initials


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 20)))
def test_more_views_never_rank_lower(weights):
    priorities = list(rank(dict(enumerate(sorted(weights)))).values())

    assert priorities == sorted(priorities, key=["low", "medium", "high"].index)


@pytest.mark.parametrize("rows", [99, 100, 101])
def test_an_export_that_a_dashboard_cut_off_is_noted(tmp_path, rows):
    (path := tmp_path / "pages.csv").write_text("name,visitors\n" + "".join(f"/{n},5\n" for n in range(rows)))

    assert ("export all rows" in read_traffic(path, "https://example.org/").note) == (rows == 100)
