"""Reports made without a run."""

from collections import Counter

from blink.links.verdicts import Finding, Reason, Redirect, WarningCode
from blink.model.pages import Source
from blink.model.runs import Incomplete, RunStats, UnreadFamily
from blink.reports.model import Report, ReportedLink

SITE = "https://example.org/"


def link(path, reason=Reason.NOT_FOUND, pages=("",), text="Read on", site=SITE, count=None, **evidence):
    url = path if "://" in path else site + path
    finding = Finding(**evidence).because(reason) if reason else Finding(**evidence)
    sources = [Source(site + page, 41, path, text, "a") for page in pages]
    return ReportedLink(url, finding, url.startswith(site), count or len(sources), sources)


def report_of(*links, gap=None, subject=SITE):
    stats = RunStats(
        unread=[UnreadFamily("/calendar/*", 2, "https://example.org/calendar/2098", "crawl_trap", "It has no end.")],
        pages=12,
        link_instances=340,
        requests=31,
        incomplete=[Incomplete(gap, "It stopped early.")] if gap else [],
    )
    return Report(subject, stats, Counter(item.finding.verdict for item in links), list(links), 1.25)


def varied_report():
    moved = {"final_url": f"{SITE}new/", "suggestion": f"{SITE}new/", "redirects": (Redirect(301, f"{SITE}new/"),)}
    report = report_of(
        link("guide#setup", Reason.MISSING_FRAGMENT, http_status=200, suggestion=f"{SITE}guide#set-up"),
        link("https://other.example/gone", pages=("", "a", "b", "c"), count=5000, http_status=404),
        link("https://shop.example/", Reason.BOT_WALL, http_status=403),
        link("old", None, http_status=200, warnings=(WarningCode.PERMANENT_REDIRECT,), **moved),
        link("fine", None, http_status=200),
        link("drafts/1", Reason.EXCLUDED),
        *(link(f"calendar/{year}", Reason.CRAWL_TRAP) for year in (2098, 2099)),
    )
    report.stats.ignored = {"crawl.ignore.path_contains:/drafts/": 1}
    report.orphans = [f"{SITE}lonely"]
    return report
