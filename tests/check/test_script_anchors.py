import pytest

from blink.extract.script_code import possible_anchors
from tests.support.web import PROSE, file, links

VITEPRESS = '<meta name="generator" content="VitePress v1.6.3"><script src="/assets/app.Bx3k9Qz1.js"></script>'
ADD_ANCHOR = "addEventListener('load', () => { document.querySelector('h2').id = 'ma' + 'de' })"


@pytest.fixture
def no_browser(monkeypatch):
    monkeypatch.setenv("BLINK_BROWSER", "/no/such/browser")


def guide(site, markup, *anchors):
    site.page("/", links(*(f"/guide#{anchor}" for anchor in anchors)))
    site.page("/guide", f"{markup}<h2>Guide</h2>{PROSE * 5}")


def test_scripts_with_no_means_to_make_an_id_need_no_browser(site, scan, no_browser):
    site.add("/theme.js", file("text/javascript", "document.body.classList.add('dark')"))
    guide(site, '<script src="/theme.js"></script><script>button.innerHTML = "show"</script>', "lost")

    assert scan(site).broken == {site.url("/guide#lost"): "missing_fragment"}


def test_only_an_id_that_a_script_spells_out_is_left_to_the_browser(site, scan):
    code = """onload = () => { document.body.innerHTML += '<p id="made"></p>'; unused = '<p id="never"></p>' }"""
    site.add("/theme.js", file("text/javascript", code))
    guide(site, '<script src="/theme.js"></script>', "lost", "made", "never")

    assert scan(site).broken.keys() == {site.url("/guide#lost"), site.url("/guide#never")}


@pytest.mark.parametrize(
    "markup",
    [
        f"<script>{ADD_ANCHOR}</script>",
        """<script>onload = () => { document.body.innerHTML += '<p id="made"></p>' }</script>""",
        """<script type="text/template"><p id="made"></p></script>
        <script>onload = () => { document.body.innerHTML = '<hr>' + document.scripts[0].text }</script>""",
    ],
)
def test_an_anchor_that_an_inline_script_makes_works(site, scan, markup):
    guide(site, markup, "made")

    assert scan(site).broken == {}


def test_a_page_that_a_generator_built_whole_needs_no_browser(site, scan, no_browser):
    site.add("/assets/app.Bx3k9Qz1.js", file("text/javascript", "import('./theme.js')"))
    guide(site, f"{VITEPRESS}<!----><main>{PROSE}</main>", "lost")

    assert scan(site).broken == {site.url("/guide#lost"): "missing_fragment"}


@pytest.mark.parametrize("gap", ["<!---->", "<!--[--><!--]-->", '<div class="api"></div>'])
def test_a_part_that_a_generator_left_to_the_browser_may_hold_the_anchor(site, scan, gap):
    site.add("/assets/app.Bx3k9Qz1.js", file("text/javascript", ADD_ANCHOR))
    guide(site, f"{VITEPRESS}<main>{PROSE}{gap}</main>", "made")

    assert scan(site).broken == {}


@pytest.mark.parametrize(
    "code",
    [
        "heading.id = slug(heading)",
        "link.name = title",
        "node.setAttribute('id', slug)",
        "node.setAttribute(key, value)",
        "node[key] = value",
        "$(node).attr('id', slug)",
        "$('<h2>', {id: slug})",
        "Object.assign(node, {id})",
        """menu += '<h2 id="part-' + number + '">'""",
        "menu += `<h2 id=${slug}>`",
        "box.innerHTML = markup",
        "box.innerHTML = `${markup}`",
        "$('#api').html(items)",
        "document.createElement('script')",
        "fetch('/api.json')",
        "location.replace(next)",
    ],
)
def test_a_script_that_could_make_any_id_is_left_to_the_browser(code):
    assert possible_anchors(code) is None


@pytest.mark.parametrize(
    ("code", "anchors"),
    [
        ("if (node.id == wanted) node.hidden = false", set()),
        ("document.getElementById('menu').style.display = 'none'", set()),
        ("""$(node).html("<a href='" + base + "'>" + text + "</a>")""", set()),
        ("// node.id = slug\nmenu.open = true", set()),
        ("""bar.append('<div id="toggle"><a name="end"></a></div>')""", {"toggle", "end"}),
    ],
)
def test_other_scripts_can_make_only_the_ids_that_they_spell_out(code, anchors):
    assert possible_anchors(code) == anchors
