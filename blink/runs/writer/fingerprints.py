"""Keep the fingerprints of the pages that a run checks, and add what the job knows of a link to its finding."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from blink.extract.fingerprint import PageContent, fingerprint_of
from blink.items import CheckedPage, LinkItem, PageItem
from blink.links.fragments import anchor_in
from blink.links.redact import redact
from blink.links.replacement import is_replaced, is_telling, may_be_interstitial
from blink.links.urls import without_fragment
from blink.links.verdicts import Verdict, WarningCode
from blink.runs.dead_links import with_target
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of
from blink.store.state.fingerprints import SeenPage, replaced_pages, seen_pages
from blink.store.state.moves import suggested_targets


class PageMemory:
    """What a job remembers of the pages behind its links, kept up to date during one run."""

    def __init__(self, db: JobDb) -> None:
        self._targets, self._replaced = suggested_targets(db), replaced_pages(db)

    def compare(self, db: JobDb, pages: Sequence[CheckedPage], own: Sequence[PageItem] = ()) -> dict[str, SeenPage]:
        """Return the rows to store, by URL. An external body that has not changed costs no parse.

        `own` are the pages of the site that have changed, in a job that stores no texts.
        """
        by_url = {without_fragment(redact(link)): page for page in pages for link in page.links}
        stored, changed = seen_pages(db, by_url), _own_fingerprints(db, own) if own else {}
        for url, page in by_url.items():
            anchors = {unquote(anchor_in(link)) for link in page.links} - {""}
            digest = digest_of(page.body + repr(sorted(anchors)).encode())
            if url in stored and stored[url].body_digest == digest:
                continue
            changed[url] = seen = _after_look(
                url, stored.get(url), PageContent(page.body, bool(anchors)), anchors, digest
            )
            if seen.replacement:
                self._replaced[url] = seen
            else:
                self._replaced.pop(url, None)
        return changed

    def annotated(self, link: LinkItem) -> LinkItem:
        """Return a link with the address to which its page has moved, or with the warning that it was replaced."""
        url, finding, internal = link
        if finding.verdict is Verdict.BROKEN:
            return LinkItem(url, with_target(url, finding, self._targets), internal)
        seen = self._replaced.get(without_fragment(url)) if self._replaced and finding.verdict is Verdict.OK else None
        if not (seen and seen.replacement):
            return link
        old, new = (f'"{page.title or page.name}"' for page in (seen.fingerprint, seen.replacement))
        warned = finding.warn(WarningCode.CONTENT_REPLACED)
        # To follow a redirect would make the link lead to the wrong page for good.
        return LinkItem(url, replace(warned, message=f"It was {old}, and is now {new}.", suggestion=None), internal)


def _after_look(url: str, seen: SeenPage | None, content: PageContent, anchors: set[str], digest: int) -> SeenPage:
    new = content.fingerprint(anchors)
    if seen is None:
        return SeenPage(digest, new)
    old = seen.fingerprint
    if not (is_telling(old) and is_replaced(url, old, new)):
        is_poorer = is_telling(old) and not is_telling(new)
        return SeenPage(digest, old if is_poorer else new.with_sections_of(old))
    if not is_telling(new) or may_be_interstitial(new, content.text):
        return seen._replace(body_digest=digest)
    return SeenPage(digest, old, new)


def _own_fingerprints(db: JobDb, pages: Sequence[PageItem]) -> dict[str, SeenPage]:
    stored, rows = seen_pages(db, [page.url for page in pages]), {}
    for page in pages:
        if not page.is_asset and (body := page.rendered if page.needs_scripts and page.rendered else page.body):
            new, old = fingerprint_of(body), stored.get(page.url)
            rows[page.url] = SeenPage(0, new.with_sections_of(old.fingerprint) if old else new)
    return rows
