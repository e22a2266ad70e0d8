"""Pick from a job the settings by which its results are written."""

from collections.abc import Sequence
from typing import NamedTuple

from blink import __version__
from blink.job.model import Content, Job, ToleranceByCategory
from blink.job.site_login import read_login
from blink.model.state import SiteRules
from blink.runs.site_rules import site_rules
from blink.store.db.packing import digest_of
from blink.store.history.outlines import OUTLINE_FORMAT
from blink.store.history.runs import Claim


class WriterConfig(NamedTuple):
    """The runs that are being written, and the settings for that."""

    crawl: Claim | None
    check: Claim | None
    content: Content
    fingerprint: str
    tolerance: ToleranceByCategory
    rules: SiteRules
    store_raw_href: bool = True
    extra_links: Sequence[str] = ()  # this and the next as in `RunPlan`
    read_order: Sequence[str] = ()

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in (self.crawl, self.check) if claim]


def settings_fingerprint(job: Job) -> str:
    """Return a hash of the settings that a stored page depends on. After a change, every page is read afresh."""
    content, crawl, versions = job.content, job.crawl, (__version__, OUTLINE_FORMAT)
    stored = (content.extract_main_text, content.main_text_extractor, content.store_rendered_html)
    # Links are looked at more closely when there are credentials.
    credentials = (
        job.target.auth,
        (login := read_login(job)) and login.at,
        sorted(crawl.browser.extra_http_headers),
        bool(crawl.browser.storage_state_path),
        "@" in job.target.base_url,
        [(rule.match, sorted({**rule.headers, **rule.headers_env})) for rule in job.link_check.hosts],
    )
    reading = (crawl.render_mode, crawl.url_normalization, crawl.copy_families, crawl.read_families)
    return f"{digest_of(repr((versions, stored, reading, credentials))):x}"


def writer_config(job: Job, crawl: Claim | None, check: Claim | None) -> WriterConfig:
    return WriterConfig(
        crawl,
        check,
        job.content,
        settings_fingerprint(job),
        job.link_check.tolerance.by_category,
        site_rules(job),
        job.crawl.url_normalization.external.store_raw_href,
    )
