"""`blink check ignore`."""

import argparse
from datetime import timedelta

from blink.alerts.delivery import deliver
from blink.alerts.from_state import sync_alerts
from blink.cli.command import add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import Row, print_json, print_note, print_rows, print_table, truncate
from blink.cli.reading import NO_CRAWL, chosen_results, reading
from blink.cli.store_options import (
    add_crawl_option,
    add_format_option,
    add_limit_option,
    add_search_option,
    add_store_command,
    number,
)
from blink.errors import BlinkError
from blink.model.alerts import State
from blink.options import whole_number
from blink.reports.wording import counted
from blink.runs.job_store import open_store
from blink.store.alerts.records import state_counts
from blink.store.queries.link_results import links_containing
from blink.store.queries.snapshots import Snapshot
from blink.store.queries.sources import sources_of
from blink.store.state.ignore_matching import IgnoreRule
from blink.store.state.ignore_rules import add_rule, all_rules, remove_rule
from blink.util.clock import now

_COLUMNS = {"active": "Active", "expires_at": "Ends (UTC)", "match_type": "Match", "pattern": "Pattern"}
_DETAIL_COLUMNS = {"target_url": "Link", "source_page_url": "Page", "anchor_text": "Text"}
_EXAMPLES = 3


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    add = add_store_command(commands, "add", "add a rule, which holds at once", _add)
    what = add.add_mutually_exclusive_group(required=True)
    what.add_argument("--target-url", metavar="URL", help="one link, exactly")
    what.add_argument("--pattern", metavar="TEXT", help="every link that has this text, in any letter case")
    add.add_argument("--match-type", choices=("contains", "exact"), default="contains", help="of --pattern")
    add.add_argument("--days", type=whole_number(1, 36500), metavar="N", help="end the rule after this long")
    add.add_argument("--reason", default="", help="why, for whoever reads the rule later")

    listing = add_store_command(commands, "list", "list the rules", _show)
    listing.add_argument("--active-only", action="store_true", help="leave out those that ended or were removed")
    add_search_option(listing, within="pattern or the reason")
    add_limit_option(listing, 200)
    add_format_option(listing)

    remove = add_store_command(commands, "remove", "end a rule", _remove)
    remove.add_argument("--id", type=number, required=True, metavar="N", help="the rule's id")

    impact = add_store_command(commands, "impact", "show which links of a crawl each rule covers", _impact)
    add_crawl_option(impact)
    impact.add_argument("--rule-id", type=number, metavar="N", help="only this rule")
    impact.add_argument("--active-only", action="store_true", default=True, help="only active rules (default)")
    impact.add_argument("--include-inactive", dest="active_only", action="store_false", help="ended ones too")
    impact.add_argument("--details", action="store_true", help="list each link and the pages that hold it")
    add_limit_option(impact, 2000)
    add_format_option(impact)


def _about(rule: IgnoreRule) -> Row:
    return {name: getattr(rule, name) for name in ("match_type", "pattern", "reason", "active", "expires_at")}


def _add(args: argparse.Namespace) -> None:
    match_type, pattern = (args.match_type, args.pattern) if args.target_url is None else ("exact", args.target_url)
    if not pattern.strip():
        raise BlinkError("the rule's text is empty. Give a URL, or a part of one.")
    expires_at = now() + timedelta(days=args.days) if args.days else None
    job = job_from_args(args)
    with open_store(job, args.db) as store:
        with store.write() as db:
            rule = add_rule(db, match_type, pattern.strip(), reason=args.reason, expires_at=expires_at)
            sync_alerts(job, db, now())
        deliver(job, store)
    print(f"id={rule.id}")
    print_note("The rule holds from now on. `blink check ignore impact` shows the links that it covers.")


def _show(args: argparse.Namespace) -> None:
    with reading(args) as db:
        rules = [rule for rule in all_rules(db) if rule.active or not args.active_only]
        if on_alerts := state_counts(db)[State.IGNORED]:
            print_note(f"Also ignored: {counted(on_alerts, 'link')}, which `blink alerts list --state ignored` shows.")
    found = truncate(
        [rule for rule in rules if args.search.lower() in f"{rule.pattern}\n{rule.reason}".lower()], args.limit
    )
    rows = [{"id": rule.id, **_about(rule), "created_at": rule.created_at, "source": rule.source} for rule in found]
    print_rows(args, rows, {"id": "Id", **_COLUMNS, "reason": "Reason"}, "No such rules.")


def _remove(args: argparse.Namespace) -> None:
    with open_store(job_from_args(args), args.db, create=False) as store, store.write() as db:
        existed = remove_rule(db, args.id)
    print(f"Rule {args.id} has ended." if existed else f"There is no rule {args.id}.")


def _impact(args: argparse.Namespace) -> None:
    rows: list[Row] = []
    details: dict[int, list[Row]] = {}
    with reading(args) as db:
        rules = [rule for rule in all_rules(db) if args.rule_id in (None, rule.id)]
        if args.rule_id and not rules:
            raise BlinkError(f"there is no rule {args.rule_id}. `blink check ignore list` shows them.")
        crawl, snapshot = chosen_results(db, args)
        if crawl and snapshot:
            for rule in rules:
                if rule.active or not args.active_only:
                    row, occurrences = _impact_of(snapshot, crawl.number, rule, args.details)
                    rows.append(row)
                    if args.details:
                        details[rule.id] = list(truncate(occurrences, args.limit))
    if args.format == "json":
        print_json({"run_id": crawl.number if crawl else None, "rows": rows, "details": details})
        return
    columns = {"rule_id": "Id", **_COLUMNS, "affected_external_urls": "Links", "affected_blinks": "Places"}
    print_rows(args, rows, columns | {"examples": "Such as"}, "No such rules." if crawl else NO_CRAWL)
    for rule_id, occurrences in details.items():
        if occurrences:
            print(f"\nRule {rule_id}:")
            print_table(occurrences, _DETAIL_COLUMNS)


def _impact_of(snapshot: Snapshot, crawl: int, rule: IgnoreRule, detailed: bool) -> tuple[Row, list[Row]]:
    links = [url for url in links_containing(snapshot, rule.pattern) if rule.matches(url)]
    sources = sources_of(snapshot, links, None if detailed else lambda *_: [])
    figures = {
        "affected_external_urls": len(links),
        "affected_blinks": sum(len(held.pages) for held in sources.values()),
    }
    occurrences: list[Row] = [
        {"target_url": link, "source_page_url": source.page, "anchor_text": source.text}
        for link in links
        for source in sources[link].listed
    ]
    return {"run_id": crawl, "rule_id": rule.id, **_about(rule), **figures, "examples": links[:_EXAMPLES]}, occurrences
