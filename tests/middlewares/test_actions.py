"""A crawl never changes the site."""

import base64
import hashlib
import json
import threading

import pytest

from tests.support.web import NOT_FOUND, PROSE, Answer, Host, file, html, links, redirect

SIGNED_IN = {"crawl": {"browser": {"extra_http_headers": {"Cookie": "sid=1"}}}, "target": {"auth": {"verify": False}}}
STAGING = {"crawl": {"browser": {"extra_http_headers": {"Authorization": "Basic YTpi"}}}}
ALWAYS = ["/", "/robots.txt", "/sitemap.xml", "/favicon.ico"]


def requested(site, with_credentials=False):
    return {each.path for each in site.requests if "cookie" in each.headers or not with_credentials} - set(ALWAYS)


def members_only(answer):
    return lambda request: answer if "cookie" in request.headers else Answer(401)


@pytest.mark.parametrize("settings", [{}, SIGNED_IN], ids=["anonymous", "signed in"])
def test_action_links_are_skipped_and_never_requested(site, other, scan, settings):
    actions = [site.url("/item/1/delete"), site.url("/x?_wpnonce=a"), other.url("/unsubscribe?u=1")]
    button = '<a href="/n/7" data-method="delete">x</a>'
    site.page("/", links(*actions, site.add("/go", redirect("/item/2/delete"))) + button)

    scanned = scan(site, **settings)

    assert scanned.skipped == dict.fromkeys([*actions, site.url("/go"), site.url("/n/7")], "action_link")
    assert (requested(site), other.requests, scanned.incomplete) == ({"/go"}, [], [])


def test_a_page_about_deleting_is_read(site, scan):
    site.page("/", f'<a href="{site.page("/reference/delete-a-note/", links("/lost"))}">Delete a note</a>')

    assert scan(site).broken == {site.url("/lost"): "not_found"}


def test_a_button_is_a_plain_link_if_any_page_shows_it_as_one(site, scan):
    site.page("/", '<a href="/n/7" data-method="delete">Destroy</a>' + links(site.page("/list", links("/n/7"))))
    site.page("/n/7", links("/lost"))

    assert scan(site, **SIGNED_IN).broken == {site.url("/lost"): "not_found"}


def test_a_control_gets_no_credentials_and_is_listed(site, scan):
    site.fallback = members_only(html(links("/lost.png")))
    site.routes = dict.fromkeys(["/robots.txt", "/sitemap.xml", "/lost.png"], NOT_FOUND)
    site.add("/via", redirect("/notes/8/mark-read"))
    reading = (
        '<p>See <a href="/news/2024/spring">the news</a>, <a href="/via">this</a> and <a href="/n?x=7">that</a>.</p>'
    )
    controls = '<a class="btn" href="/orte/2/hierher/">Hierher</a><a href="/weg.php?id=5"><i class="icon"></i></a>'
    site.page("/", reading + controls)

    scanned = scan(site, **SIGNED_IN)

    assert requested(site, with_credentials=True) == {"/news/2024/spring", "/via", "/n?x=7", "/lost.png"}
    assert scanned.skipped == dict.fromkeys(map(site.url, ["/via", "/orte/2/hierher/", "/weg.php?id=5"]), "action_link")
    assert {each.family for each in scanned.stats.unread} == {"/via", "/orte/*/hierher/", "/weg.php?id=*"}
    assert (list(scanned.broken), scanned.incomplete) == ([site.url("/lost.png")], [])


@pytest.mark.parametrize(
    ("to_visitors", "reason"),
    [
        (NOT_FOUND, "login_required"),
        (redirect("/"), "action_link"),
        (html("<p>Nur für Mitglieder.</p>"), "action_link"),
        (html(PROSE * 10), None),
        (file("application/zip"), None),
    ],
    ids=["404", "sent home", "a notice", "a public page", "a file"],
)
def test_a_link_that_was_held_back_is_ok_only_if_visitors_get_the_page(site, scan, to_visitors, reason):
    site.page("/", f'<a class="btn" href="{site.add("/offen", to_visitors)}">Öffnen</a>')

    scanned = scan(site, **SIGNED_IN)

    assert (scanned[site.url("/offen")].reason, len(scanned.stats.unread)) == (reason, bool(reason))


def test_controls_that_ask_for_a_login_are_sampled(site, scan):
    site.fallback = Answer(401, "", {"Set-Cookie": "visitor=1; Path=/"})
    site.page(
        "/", links(*(site.page(f"/n/{n}", f'<a class="btn" href="/n/{n}/bearbeiten">Los</a>') for n in range(30)))
    )

    scanned = scan(site, **SIGNED_IN)

    assert ([each[:2] for each in scanned.stats.unread], set(scanned.skipped.values())) == (
        [("/n/*/bearbeiten", 30)],
        {"action_link"},
    )
    assert [each.headers.get("cookie") for each in site.requests if "bearbeiten" in each.path].count("sid=1") == 0
    assert len([path for path in site.hits if "bearbeiten" in path]) == 5


def test_the_links_of_a_page_that_was_read_without_credentials_are_checked(site, scan):
    site.page("/", f'<a class="btn" href="{site.page("/prices", links("/lost"))}">Prices</a>')

    assert list(scan(site, **SIGNED_IN).broken) == [site.url("/lost")]


def test_the_sitemap_shows_that_a_link_is_for_reading(site, scan):
    site.page("/", f'<a class="btn" href="{site.add("/open", members_only(html(links("/lost"))))}">Open</a>')
    site.add("/sitemap.xml", file("text/plain", site.url("/open")))

    scanned = scan(site, **SIGNED_IN)

    assert (list(scanned.broken), scanned.report.orphans) == ([site.url("/lost")], [])


@pytest.mark.parametrize("answer", [redirect("/list"), redirect("/list?done=1", 303), Answer(204)], ids=range(3))
def test_after_one_link_answers_as_an_action_its_family_gets_no_request(site, scan, answer):
    site.page("/", links("/list"))
    titles = (f'<li><a href="{site.add(f"/star.php?id={n}", answer)}">Note {n}</a>' for n in range(9))
    site.page("/list", "".join(titles))
    site.page("/list?done=1")

    scanned = scan(site, **SIGNED_IN)

    assert len([path for path in site.hits if "star" in path]) == 1
    assert [each[:2] for each in scanned.stats.unread] == [("/star.php?id=*", 9)]
    assert "may have changed something" in scanned.stats.notes[0]


def test_a_staging_site_behind_basic_auth_is_read_whole_but_for_the_controls_of_records(site, scan):
    def staging(request):
        if "authorization" not in request.headers:
            return Answer(401, "", {"WWW-Authenticate": "Basic"})
        return pages.get(request.path, NOT_FOUND)

    home = (
        '<a class="btn" href="/pricing">Pricing</a><a href="/p/5"><img src="/5.png"></a><a href="/?page=2">→</a>'
        '<a href="/install">Install</a><table><tr><td>Spade<td><a class="btn" href="/p/5/weg">Weg</a></table>'
    )
    pages = {path: html(links(f"/lost{n}")) for n, path in enumerate(["/pricing", "/p/5", "/?page=2", "/install"])}
    pages |= {"/": html(home), "/5.png": file("image/png")}
    site.fallback = staging

    scanned = scan(site, **STAGING)

    assert (len(scanned.broken), scanned.incomplete, site.hits["/p/5/weg"]) == (4, [], 0)


def test_a_dictionarys_entry_is_no_action(site, scan):
    words = "cab cable cake call calm camel camp canal cancel candle"
    site.fallback = lambda request: NOT_FOUND if "cancel" in request.path or "." in request.path else html()
    site.page("/", "".join(f'<a href="/entry/{n}/{word}">{word}</a>' for n, word in enumerate(words.split())))

    assert list(scan(site).broken) == [site.url("/entry/8/cancel")]


def test_administration_is_entered_only_from_inside(site, scan):
    site.page("/", links(site.page("/admin/", links("/admin/lost"))))

    assert scan(site, **SIGNED_IN).skipped == {site.url("/admin/"): "action_link"}
    assert scan(site.url("/admin/"), **SIGNED_IN).broken == {site.url("/admin/lost"): "not_found"}


def test_a_user_can_allow_a_pattern(site, run_blink):
    site.page("/", links(site.add("/item/1/delete", members_only(html())), "/item/1/trash"))

    run_blink("scan", site.url(), "--header", "Cookie: sid=1", "--allow-action", "/delete$")

    assert requested(site, with_credentials=True) == requested(site) == {"/item/1/delete"}


def test_the_browser_makes_no_such_request_either(site, scan):
    script = """
        fetch('/item/1/delete'); fetch('/api/7', {method: 'DELETE'}); fetch('/via'); fetch('/data?_wpnonce=a');
        window.open('/item/2/delete');
        document.write('<iframe src="/notes/7/zap"></iframe><a href="/n/7" data-confirm="Sure?">x</a>');
    """
    site.add("/via", redirect("/item/3/delete"))
    site.page("/posts", '<form method="post" action="/save"></form><script>document.forms[0].submit()</script>')
    site.page("/moves", "<script>location.replace('/item/4/delete')</script>")
    site.page("/", links("/posts", "/moves") + f"<script>{script}</script>")

    scan(site, crawl={"render_mode": "always", **SIGNED_IN["crawl"]})

    real = {path for path in requested(site, with_credentials=True) if not path[2:].isdigit()}  # not made up
    assert real == {"/via", "/data?_wpnonce=a", "/posts", "/moves"}
    assert not any(request.method != "GET" or "delete" in request.path for request in site.requests)


def test_with_credentials_scripts_send_only_what_reads(site, scan):
    script = """
        const post = (path, body, headers) => fetch(path, {method: 'POST', body: JSON.stringify(body), headers});
        post('/api/messages/1/read', {}); navigator.sendBeacon('/seen'); fetch('/api/7/mark-read');
        fetch('/api/8', {headers: {'X-HTTP-Method-Override': 'DELETE'}});
        post('/graphql/1', {query: 'query Posts { posts { id } }'}); post('/graphql/2', {query: 'mutation { x }'});
        post('/graphql/3', [{query: '{ a }'}, {query: 'mutation { x }'}]); post('/search', {q: 'bees'});
    """
    site.page("/", f"<p>Hello</p><script>{script}</script>")

    scanned = scan(
        site,
        crawl={"render_mode": "always", **SIGNED_IN["crawl"]},
        link_check={"allow_actions": ["/search$"]},
        target=SIGNED_IN["target"],
    )

    assert requested(site) == {"/graphql/1", "/search"}
    assert any("POST " + site.url("/api/messages/1/read") in note for note in scanned.stats.notes)


@pytest.mark.parametrize(("allowed", "sent"), [([], False), (["/live$"], True)])
def test_with_credentials_a_websocket_sends_nothing(site, scan, allowed, sent):
    def socket(request):
        key = request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        head = f"HTTP/1.1 101 X\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
        request.wire.sendall(head.encode())
        first_frames.append(request.wire.recv(1))
        closed.set()

    first_frames, closed = [], threading.Event()
    site.add("/live", socket)
    site.add("/wait", lambda _: closed.wait(5) and html())
    script = (
        "const live = new WebSocket(`ws://${location.host}/live`); live.onopen = () => { live.send('x'); live.close() }"
    )
    site.page("/", f"<p>Hello</p><script>{script}; fetch('/wait')</script>")

    scan(site, crawl={"render_mode": "always", **SIGNED_IN["crawl"]}, link_check={"allow_actions": allowed})

    assert first_frames == [b"\x81" if sent else b"\x88"]  # a text, or the end


def test_the_browser_keeps_cookies_from_another_port(site, scan, tmp_path):
    beside = Host(site.address)
    cookie = {"name": "sid", "value": "s3cret", "domain": site.address, "path": "/"}
    (state := tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    site.page("/", f'<p>Hello</p><script src="{beside.add("/a.js", file("text/javascript", ""))}"></script>')

    scan(site, crawl={"render_mode": "always", "browser": {"storage_state_path": str(state)}})
    beside.close()

    assert [request.headers.get("cookie") for request in beside.requests] == [None]
