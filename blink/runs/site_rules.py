"""Pick from a job the settings that the site's state depends on."""

from collections.abc import Callable, Mapping

from blink.download.targets import Targets
from blink.job.model import Job
from blink.job.start_url import start_addresses
from blink.links.action_rules import Access, ActionRules
from blink.links.redact import is_redacted, redact
from blink.links.urls import is_web, without_fragment
from blink.model.state import SiteRules


def site_rules(job: Job) -> SiteRules:
    starts = list(dict.fromkeys(redact(without_fragment(url)) for url, _ in start_addresses(job)))
    targets = Targets(job, is_internal=is_web)  # it is given only the site's own links
    return SiteRules(starts, targets.of_link, job.crawl.max_depth, job.link_check.external and job.link_check.enabled)


def needs_crawl(job: Job, access: Mapping[str, Access], has_credentials: bool) -> Callable[[str, bool], str]:
    """Return a function of a stored link, and whether it is internal, that says why only a crawl can request it."""
    rules, actions = site_rules(job), ActionRules(job.link_check.allow_actions)

    def why(url: str, internal: bool) -> str:
        if is_redacted(url):
            return "The link carries a secret, which only its page can give."
        is_known = rules.target_of(url) in access or url in rules.starts or actions.is_allowed(url)
        return "No crawl has shown yet that it is for reading." if has_credentials and internal and not is_known else ""

    return why
