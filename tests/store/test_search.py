import pytest

from blink.items import LinkItem, PageItem
from blink.model.pages import Outline
from blink.model.runs import RunStats
from blink.runs.writer.messages import WriteBatch
from blink.store.queries import text_search
from blink.store.queries.link_results import results_by_number
from blink.store.queries.link_search import BROKEN, LinkFilter, matching_links
from blink.store.queries.snapshots import SiteState
from tests.support.stores import NOT_FOUND, OK, absolute, short

FOOTER = {f"/partner/{number}": f"Friend {number}" for number in range(30)}
PAGES = {
    "/": {"/a": "", "/b": "", "/guide/": "", "/100%25": "", "http://[Ärger": "", **FOOTER},
    "/a": {"/street": "Hauptstraße", "/quote": 'Say "hi"', **FOOTER},
    "/b": {"/news": "Журнал", **FOOTER},
    "/guide/": {"/inner": ""},
}


def crawl(history, broken, site=PAGES):
    pages = []
    for path, texts in site.items():
        body = "".join(f'<a href="{link}">{text}</a>' for link, text in texts.items()).encode()
        pages.append(PageItem(absolute(path), 1, OK, "text/html", body, Outline(tuple(map(absolute, texts)))))
    urls = {url for page in pages for url in page.links}
    links = [LinkItem(url, NOT_FOUND if short(url) == broken else OK, True) for url in urls]
    history.writer(check=True).save(WriteBatch(pages, links, RunStats(), last=True))


@pytest.mark.parametrize("few_links", [0, 5000])
def test_a_search_ignores_case_and_encoding_and_takes_no_wildcards(history, monkeypatch, few_links):
    monkeypatch.setattr(text_search, "_FEW_LINKS", few_links)
    crawl(history, broken="/street")
    expected = {
        "ärGER": {"http://[Ärger"},
        "STRASSE": {"/street"},
        "жур": {"/news"},
        'say "h': {"/quote"},
        "friend 29": {"/partner/29"},
        "100%": {"/100%25"},
        "guide": {"/guide/", "/inner"},
        "4xx": {"/street"},
        "part_er": set(),
        "\0": set(),
    }
    with history.store.read() as db:

        def found(wanted):
            results = results_by_number(SiteState(db), matching_links(SiteState(db), wanted))
            return {short(result.url) for result in results.values()}

        assert {search: found(LinkFilter(search=search)) for search in expected} == expected
        assert found(BROKEN._replace(search="h")) == {"/street"}


def test_a_search_follows_a_change_of_text(history):
    def found(search):
        with history.store.read() as db:
            return len(matching_links(SiteState(db), LinkFilter(search=search)))

    crawl(history, broken="")
    assert (found("журнал"), found("gazette")) == (1, 0)
    crawl(history, broken="", site=PAGES | {"/b": {"/news": "Gazette"}})
    assert (found("журнал"), found("gazette")) == (0, 1)
