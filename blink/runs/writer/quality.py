"""Tell how much of a page a crawl or a retest has seen."""

from blink.extract.html import HtmlPage
from blink.items import PageItem
from blink.store.state.pages import ReadQuality


def quality_of(page: PageItem) -> ReadQuality:
    size = len(page.body) if page.body and not page.is_asset else None
    return ReadQuality(size, page.broke_off, page.too_large, page.unrendered, _is_blank(page))


def _is_blank(page: PageItem) -> bool:
    """Return whether a page that runs scripts shows nothing, even after the browser has had its turn."""
    shown = page.rendered or page.body
    if not shown or not page.outline.template or page.script_links or b"<a " in shown:
        return False
    return not HtmlPage(shown, page.url).text
