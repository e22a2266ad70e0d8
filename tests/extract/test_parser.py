import psutil
import pytest

from blink.extract.html import HtmlPage
from blink.extract.parser_worker import SourceDetail, parse_page
from blink.extract.positions import html_positions, unpacked_positions
from tests.support.serving import until
from tests.support.web import PROSE, html, links

HERE = "http://a.test/"


@pytest.mark.parametrize(
    "markup",
    [
        '<a\nhref="/one">One</a>\n<img src="two.png" alt="Two">\n<p id="three" style="background: url(four.png)">',
        '<a href="/search?q=<a href>">Looks like a tag</a>',
        "<title>The <a > element</title>",
    ],
)
def test_finding_lines_in_the_same_parse_changes_nothing_else(markup):
    page, surveyed = HtmlPage(markup.encode(), HERE), HtmlPage(markup.encode(), HERE)

    surveyed.adopt(parse_page(surveyed, SourceDetail.ALL_WITH_LINES))

    assert (surveyed.outline, surveyed.headline) == (page.outline, page.headline)
    assert not surveyed.positions or unpacked_positions(HERE, surveyed.positions) == html_positions(
        page.body, HERE, page.links
    )


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.real_processes
def test_a_second_process_gives_the_same_report_even_if_it_dies(site, scan, killed):
    def surveyors():
        return [child for child in psutil.Process().children() if "blink.extract.parser_worker" in child.cmdline()]

    def halfway(_):
        process = until(surveyors)[0]
        if killed:
            process.kill()
        return html(links(*(f"/late/{number}" for number in range(60))))

    site.page("/", PROSE * 3000 + links("/halfway"))
    site.add("/halfway", halfway)
    for number in range(60):
        site.page(f"/late/{number}", f'<h2 id="own">Own</h2>\n{links("#own", f"#no-{number}")}')

    scanned = scan(site)

    assert scanned.broken == {site.url(f"/late/{number}#no-{number}"): "missing_fragment" for number in range(60)}
    assert {scanned.links[url].sources[0].line for url in scanned.broken} == {5}
    assert not surveyors()
