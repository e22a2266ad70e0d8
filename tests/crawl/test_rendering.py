import pytest

from blink.extract.html import HtmlPage
from blink.extract.script_code import may_add_links
from tests.support.web import PROSE, Answer, file, html, links

ADD_LINK = "document.body.append(Object.assign(document.createElement('a'), {href: %s, text: 'added'}))"


def documentation(site, pages, script):
    site.add("/theme.js", file("text/javascript", script))
    for path in ["/", *(f"/p{number}" for number in range(pages))]:
        site.page(path, PROSE * 5 + links(*(f"/p{n}" for n in range(pages))) + '<script src="/theme.js"></script>')


def test_a_site_without_scripts_starts_no_browser(site, scan, monkeypatch):
    monkeypatch.setenv("BLINK_BROWSER", "/no/such/browser")
    site.page("/", '<script type="application/ld+json">{}</script>')

    assert scan(site).stats.notes == []


def test_one_sample_serves_a_template_whose_scripts_add_no_links(site, scan):
    documentation(site, 40, "if (location.search) " + ADD_LINK % "'/lost'")

    assert scan(site).stats.pages_rendered == 1


def test_scripts_with_no_means_to_add_a_link_need_no_browser(site, scan, monkeypatch):
    monkeypatch.setenv("BLINK_BROWSER", "/no/such/browser")
    documentation(site, 5, "document.title = 'x'; document.body.classList.add('dark')")

    scanned = scan(site)

    assert (scanned.stats.pages_rendered, scanned.stats.notes, scanned.incomplete) == (0, [], [])


@pytest.mark.parametrize(
    "code",
    [
        "a.href = base + name",
        "node.setAttribute('href', url)",
        "node.setAttribute(key, value)",
        "box.innerHTML = markup",
        "document.write(menu)",
        "document.createElement(tag)",
        "fetch('/menu.json')",
        "import('./menu.js')",
        "$('#menu').load('/menu.html')",
        "$('#menu').html(items)",
        "location.replace(next)",
        "h('a', {href: url})",
    ],
)
def test_a_script_that_could_add_a_link_is_left_to_the_browser(code):
    assert may_add_links(code)


def prerendered(site, extra=""):
    head = '<meta name="generator" content="VitePress v1.6.3"><script src="/assets/app.Bx3k9Qz1.js"></script>'
    site.add("/assets/app.Bx3k9Qz1.js", file("text/javascript", "if (!window) document.createElement(tag)"))
    site.page("/", head + extra + PROSE * 5)


def test_a_generator_that_builds_whole_pages_needs_no_browser_for_its_own_scripts(site, scan):
    prerendered(site)

    assert scan(site).stats.pages_rendered == 0


def test_other_scripts_on_a_generators_page_are_still_run(site, scan):
    site.add("/banner.js", file("text/javascript", "onload = () => " + ADD_LINK % "'/lost'"))
    prerendered(site, '<script src="/banner.js"></script>')

    assert list(scan(site).broken) == [site.url("/lost")]


def test_rendering_stops_when_scripts_add_only_links_that_the_crawl_has(site, scan):
    site.add("/theme.js", file("text/javascript", ADD_LINK % "'/p' + (location.pathname.slice(2) * 7 + 1) % 60"))
    site.page("/", PROSE * 5 + links(*(f"/p{number}" for number in range(60))))
    for number in range(60):
        site.page(f"/p{number}", PROSE * 5 + '<script src="/theme.js"></script>')

    assert 2 < scan(site).stats.pages_rendered < 20


def test_a_menu_that_scripts_add_to_every_page_takes_two_samples(site, scan):
    documentation(site, 40, ADD_LINK % "'/lost'")

    scanned = scan(site)

    assert (scanned.stats.pages_rendered, scanned.links[site.url("/lost")].source_count) == (2, 41)


def test_a_template_whose_links_vary_is_rendered_whole(site, scan):
    documentation(site, 6, ADD_LINK % "'/lost' + location.pathname")

    scanned = scan(site)

    assert len(scanned.broken) == 7
    assert scanned.links[site.url("/lost/p3")].sources[0][:5] == (site.url("/p3"), None, "/lost/p3", "added", "a")


def test_a_page_with_a_placeholder_of_its_own_is_its_own_template(site, scan):
    documentation(
        site, 10, "document.querySelector('#related')?.insertAdjacentHTML('beforeend', '<a href=/lost>x</a>')"
    )
    site.routes["/p7"].body = site.routes["/p7"].body.replace("<body>", '<body><div id="related"></div>')

    assert scan(site).broken == {site.url("/lost"): "not_found"}


@pytest.mark.parametrize(
    "script",
    [
        f"fetch('/slow').then(answer => answer.text()).then(href => {ADD_LINK % 'href'})",
        f"setTimeout(() => {ADD_LINK % repr('/lost')}, 700); setInterval(() => {{}}, 50)",
        "document.querySelector('div').attachShadow({mode: 'open'}).innerHTML = '<a href=/lost>x</a>'",
    ],
    ids=["after a request", "after a timer", "in a shadow root"],
)
def test_links_that_come_late_or_hidden_are_found(site, scan, script):
    site.add("/slow", Answer(200, "/lost", delay=0.6))
    site.page("/", f"<div></div><script>{script}</script>")

    assert scan(site).broken == {site.url("/lost"): "not_found"}


def test_a_link_that_a_script_has_yet_to_fill_in_is_not_one(site, scan):
    site.page("/", "<a href='{{ url }}'>x</a><script>document.querySelector('a').href = '/lost'</script>")

    assert scan(site).broken == {site.url("/lost"): "not_found"}


def test_a_script_that_never_ends_costs_only_its_page(site, scan):
    site.page("/", links("/spins", "/lost"))
    site.page("/spins", "<script>for (;;);</script>")

    scanned = scan(site, timeout=3, crawl={"timeouts": {"network_idle_seconds": 1}})

    assert (scanned.broken, scanned.incomplete) == ({site.url("/lost"): "not_found"}, ["unreadable_page"])


def test_always_renders_every_page_and_never_none(site, scan):
    site.page("/", links(site.add("/a")) + f"<script>{ADD_LINK % repr('/lost')}</script>")

    assert scan(site, crawl={"render_mode": "always"}).stats.pages_rendered == 2
    assert not scan(site, crawl={"render_mode": "never"}).broken


def test_with_no_browser_the_scan_says_what_it_missed(site, scan, monkeypatch):
    monkeypatch.setenv("BLINK_BROWSER", "/no/such/browser")
    documentation(site, 5, ADD_LINK % "'/lost'")

    scanned = scan(site)

    assert scanned.incomplete == []
    assert "6 pages run scripts" in scanned.stats.notes[0]
    assert "apt install chromium" in scanned.stats.notes[0]


@pytest.mark.parametrize("mode", ["auto", "never"])
def test_an_app_that_no_browser_showed_never_looks_clean(site, scan, monkeypatch, mode):
    monkeypatch.setenv("BLINK_BROWSER", "/no/such/browser")
    site.page("/", '<div id="app"></div><script>start()</script>')

    assert scan(site, crawl={"render_mode": mode}).incomplete == ["no_browser"]


def test_with_external_links_off_the_browser_stays_on_the_site_too(site, other, scan):
    site.page("/", f'<div id="app"></div><script src="{other.url("/app.js")}"></script>')

    assert scan(site, link_check={"external": False}).incomplete == ["unreadable_page"]
    assert not other.requests


def test_blocked_hosts_get_no_request_from_the_browser(site, other, scan):
    site.add("/", html(f"{PROSE}<script>fetch('{other.url('/beacon')}')</script>"))

    scanned = scan(site, crawl={"browser": {"block_request_netloc_contains": [other.address]}})

    assert (scanned.stats.pages_rendered, scanned.stats.request_failures, other.requests) == (1, 0, [])


def test_pages_whose_scripts_differ_only_in_a_long_string_share_a_template():
    def template(name):
        data = "".join(f'\\"{name}{number}\\":\\"a\\",' for number in range(1000))
        return HtmlPage(f'<script>pages = JSON.parse("{{{data}}}")</script>'.encode(), "http://site.test/").template

    assert template("bees") == template("wasps")


def test_each_page_of_a_job_has_its_turn_and_keeps_what_that_showed(site, monitor):
    monitor.configure(crawl={"render_mode": "auto"})
    documentation(site, 6, "if (location.pathname == '/p4') " + ADD_LINK % "'/lost'")
    found = []
    for _ in range(4):
        monitor.crawl()
        found.append(monitor.column("target_url", "check show", "--only-failed"))

    assert found == [[], [], [site.url("/lost")], [site.url("/lost")]]
