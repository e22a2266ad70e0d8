"""A page is dead if it shows what a made-up address shows, in any language and whatever its status."""

import json

import pytest

from blink.links.likeness import made_up_for
from tests.support.pdfs import pdf
from tests.support.web import PROSE, Answer, file, html, links

MISSING = "<h1>Sivua ei löydy</h1>"
MENU = f"<nav>{links('/')}</nav>"
APP = """
const views = %s, route = () => (%s).replace(/^#!?/, "") || "/";
const draw = () => { root.innerHTML = views[route()] ?? (() => { %s })(); };
onhashchange = draw;
draw();
"""
NOT_FOUND = f"return {json.dumps(MISSING)} + '<p>' + location.href + '</p>'"


def app(site, views, by="location.pathname", otherwise=NOT_FOUND, status=200):
    """Serve one shell at every address, as static hosts do. Its script draws `views`."""
    site.add("/app.js", file("text/javascript; charset=utf-8", APP % (json.dumps(views), by, otherwise)))
    shell = '<div id="root"></div><script src="/app.js"></script>'
    site.page("/", shell)
    site.fallback = html(shell, status=status)


def broken(scanned, site):
    return {url.removeprefix(site.url("")): reason for url, reason in scanned.broken.items()}


@pytest.mark.parametrize(
    ("prefix", "by"),
    [("", "location.pathname"), ("#", "location.hash"), ("#!", "location.hash")],
    ids=["/", "#/", "#!"],
)
def test_an_app_is_read_route_by_route(site, scan, prefix, by):
    team = f'<h1>Team</h1><img src="/lost.jpg">{links("/lost.pdf", prefix + "/team/ada")}'
    app(site, {"/": links(prefix + "/team", prefix + "/gone"), "/team": team, "/team/ada": "<h1>Ada</h1>"}, by)

    scanned, start = scan(site), "/" * bool(prefix) + prefix

    assert broken(scanned, site) == {f"{start}/gone": "soft_404", "/lost.jpg": "wrong_type", "/lost.pdf": "wrong_type"}
    assert [source.page for source in scanned.links[site.url("/lost.pdf")].sources] == [site.url(f"{start}/team")]
    assert (scanned.incomplete, scanned.unverified) == ([], {})


def test_an_app_whose_host_answers_404_for_each_route(site, scan):
    app(site, {"/": links("/team", "/gone"), "/team": "<h1>Team</h1>"}, status=404)

    assert broken(scan(site), site) == {"/gone": "not_found"}


def test_an_app_that_sends_unknown_addresses_home(site, scan):
    views = {"/": links("/team", "/gone"), "/team": "<h1>Team</h1>"}
    app(site, views, otherwise="history.replaceState(0, '', '/'); return views['/']")

    assert broken(scan(site), site) == {"/gone": "redirected_home"}


def test_a_site_of_one_page_and_an_app_without_its_data_are_not_blamed(site, other, scan):
    app(site, {"/": links("/about", "/contact", "#/team")}, otherwise="return views['/']")
    app(other, {"/": links("/posts/1")}, otherwise="fetch('/api'); return '<p>Hetki…</p>'")
    other.add("/api", Answer(503))

    assert scan(site).faults == scan(other).faults == {}


def test_a_route_that_was_not_read_does_not_pass_and_one_that_acts_is_not_opened(site, scan):
    site.page("/", f"{PROSE}{links('#/a', '#/notes/7/delete', '#!', '#/')}<script>start()</script>")

    scanned = scan(site, crawl={"render_mode": "never"})

    assert scanned.faults == {site.url("/#/a"): "fragment_unchecked"}
    assert scanned.skipped == {site.url("/#/notes/7/delete"): "action_link"}


def test_a_page_that_only_highlights_the_word_in_its_fragment_has_no_routes(site, scan):
    script = "<script>if (location.hash) document.body.innerHTML = document.body.innerHTML.replace('bee', '<b>bee</b>')"
    site.page("/", links("/guide#/bee", "/guide#/wasp", site.page("/more")))
    site.page("/guide", f"{PROSE * 5}{links('/', '/more', '/more#top')}{script}</script>")

    scanned = scan(site)

    assert (scanned.faults, scanned.stats.pages) == ({}, 3)


def test_a_streamed_page_that_turns_into_not_found(site, scan):
    def streamed(content, **options):
        script = f"<script>document.querySelector('main').innerHTML = {json.dumps(content)}</script>"
        return html(f"{MENU}<main>Loading…</main>{script}", **options)

    site.page("/", MENU + links("/posts/bees", "/posts/gone"))
    site.add("/posts/bees", streamed("<h1>Bees</h1>"))
    site.add("/posts/gone", streamed(MISSING, head='<meta name="robots" content="noindex">'))
    site.fallback = html(f"{MENU}<main>{MISSING}</main>", status=404)

    assert broken(scan(site), site) == {"/posts/gone": "soft_404"}


@pytest.mark.parametrize("status", [200, 404])
def test_a_served_page_needs_no_browser_and_no_known_word(site, scan, status):
    def missing(request, status=status):
        return html(f"{MENU}{MISSING}<p>{request.path} id-{len(site.requests)}</p>", status=status)

    site.fallback = missing
    site.add("/gone", lambda request: missing(request, 200))
    site.page("/", links("/gone", site.page("/short", f"{MENU}<h1>Sivua</h1>"), "/404.html"))
    site.add("/404.html", lambda request: missing(request, 200))

    assert broken(scan(site), site) == {"/gone": "soft_404"}


def test_a_host_that_serves_its_home_page_for_any_address(site, scan):
    site.fallback = html(PROSE * 30 + links("/gone", "/bees", "/index.html"))
    site.page("/bees")

    assert broken(scan(site), site) == {"/gone": "redirected_home"}


def test_a_server_that_says_one_thing_everywhere_but_at_home_has_no_dead_pages(site, scan):
    site.fallback = html("<h1>Palaamme pian</h1>")
    site.page("/", links("/bees", "/honey"))

    assert scan(site).broken == {}


def test_names_that_the_site_ignores_and_tabs_are_left_alone(site, scan):
    def by_prefix(request):
        known = next((each for each in ("/questions/12/", "/settings/") if request.path.startswith(each)), None)
        return html(f"<h1>{len(known)}</h1>") if known else Answer(404)

    site.page("/", links("/questions/12/why-bees", "/settings/profile"))
    site.fallback = by_prefix

    assert scan(site).faults == {}


@pytest.mark.parametrize(
    ("path", "folder", "shape"),
    [
        ("/blog/bees/", "/blog/", "x/"),
        ("/shop/12/spade.html", "/shop/", "0/x.html"),
        ("/app/#!/users/7?tab=a", "/app/#!/users/", "0"),
        ("/#!team", "/#!", "x"),
    ],
)
def test_a_made_up_address_has_the_shape_of_the_real_one(path, folder, shape):
    assert made_up_for(f"https://site.test{path}", "https://site.test/")[1] == (f"https://site.test{folder}", shape)


def test_a_web_page_in_a_files_place(site, other, scan):
    files = ["/lost.jpg", "/lost.js", "/lost.css", "/lost.woff2", "/thumb?id=3", "/lost.pdf"]
    for path in files:
        site.page(path)
    site.add("/fonts.css", file("text/css", "@font-face { src: url(/lost.woff2) }"))
    site.add("/mislabelled.gif", file("text/html", b"GIF89a"))
    loaded = f'<img src=/lost.jpg><img src="/thumb?id=3"><img src=/mislabelled.gif><img src={other.page("/a.png")}>'
    head = "<script src=/lost.js></script><link rel=stylesheet href=/lost.css><link rel=stylesheet href=/fonts.css>"
    pages = site.page("/wiki/File:Bee.jpg"), site.page("/learn/node.js"), site.page("/view/plan.pdf", title="plan.pdf")
    site.page("/", f"{PROSE}{loaded}{links('/lost.pdf', *pages)}<iframe src={site.page('/frame')}></iframe>", head=head)

    scanned = scan(site, crawl={"render_mode": "never"})

    assert scanned.broken == dict.fromkeys([*map(site.url, files), other.url("/a.png")], "wrong_type")


@pytest.mark.parametrize("body", [b"", b"Warning: no such file", b"%PDF-1.7\n" + b"\0" * 999, pdf(["/a"])[:400]])
def test_an_empty_or_damaged_pdf_is_broken(site, check, body):
    assert check(site.add("/plan.pdf", file("application/pdf", body))).reason == "damaged_file"


def test_a_job_keeps_these_verdicts_in_checks_and_sees_the_repair(site, monitor):
    monitor.configure(crawl={"render_mode": "auto"})
    views = {"/": links("#/team", "/big.pdf"), "/team": links("#/gone") + "<img src=/lost>"}
    app(site, views, "location.hash")
    site.add("/big.pdf", file("application/pdf", b"%PDF-1.7\n1 0 obj " + b"x" * 99_000 + b" endobj"))
    dead = [site.url("/#/gone"), site.url("/big.pdf"), site.url("/lost")]

    for run in (monitor.crawl, monitor.check, monitor.crawl):
        run()
        assert sorted(monitor.column("target_url", "check show", "--only-failed")) == dead
    app(site, views | {"/team": "<h1>Team</h1>"}, "location.hash")
    monitor.crawl()
    assert monitor.column("target_url", "check show", "--only-failed") == [site.url("/big.pdf")]
