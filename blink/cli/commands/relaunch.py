"""`blink relaunch`."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from blink.cli.check_options import add_check_options
from blink.cli.exports import write_redirects
from blink.cli.job_options import add_jobs_root_option
from blink.cli.option_table import ALL_OPTIONS, CRAWL_OPTIONS
from blink.cli.output import print_note
from blink.cli.progress import live_progress
from blink.cli.reading import reading
from blink.cli.report_options import ReportOptions, add_report_options, check_writable, present
from blink.cli.scan_config import ScanConfig
from blink.errors import BlinkError
from blink.job.load import jobs_root_from, load_job
from blink.job.model import Job
from blink.job.start_url import start_url_from
from blink.links.redact import redact
from blink.links.urls import is_web, split_login
from blink.options import add_options
from blink.reports.address_list import MAX_BYTES, AddressList, read_address_list
from blink.reports.redirect_rules import REDIRECT_FORMATS, by_host
from blink.reports.relaunch import missing_redirects, pages_of_job, relaunch_report
from blink.reports.traffic import traffic_of
from blink.reports.wording import counted
from blink.util.files import read_bytes

_CREDENTIALS = ("headers", "basic_auth", "storage_state", "login_url", "login_fields")
_FOR_REQUESTS = ("workers", "requests_per_minute", "ignore_robots", *_CREDENTIALS)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(**{option.key: None for option in ALL_OPTIONS})
    about = "a file of old addresses, a CSV of old and expected ones, a sitemap's file or URL, or a job"
    parser.add_argument("list", metavar="LIST", help=about)
    parser.add_argument("--staging", metavar="URL", help="request this copy of the new site in place of the live one")
    parser.add_argument("--site", metavar="URL", help="the site that the list's paths are on")
    add_jobs_root_option(parser)
    parser.add_argument("--db", metavar="FILE", help="the job's SQLite file, if it is not the usual one")
    group = parser.add_argument_group("missing redirects")
    group.add_argument("--redirects", type=Path, metavar="FILE", help="write them to this file")
    group.add_argument(
        "--redirects-format",
        type=str.lower,
        choices=REDIRECT_FORMATS,
        help="default: by the file's name (*.csv, _redirects, .htaccess), or else nginx",
    )
    group.add_argument("--host", default="", help="for a list with several (default: the one with most redirects)")
    add_options(parser, "requests", [option for option in CRAWL_OPTIONS if option.key in _FOR_REQUESTS])
    add_check_options(parser, without=("cache_path", "archive", "find_moved", "allow_external"), reads_default=False)
    add_report_options(parser)
    parser.set_defaults(run=run, healthcheck=False, print_config=False)


def run(args: argparse.Namespace) -> int:
    staging, site = (start_url_from(typed) if typed else "" for typed in (args.staging, args.site))
    if args.redirects_format and not args.redirects:
        raise BlinkError("--redirects-format needs --redirects FILE.")
    listed, own_job = _read_list(args, split_login(site or "")[0], split_login(staging)[0])
    options = ReportOptions.from_args(args, f"{listed.origin}/")
    if options.output:
        check_writable("--output", options.output, inputs=[Path(args.list)])
    if args.redirects:
        check_writable("--redirects", args.redirects, inputs=[Path(args.list), args.traffic])
    traffic = options.traffic or (traffic_of(own_job) if own_job else options.traffic)
    job = _job(args, own_job, staging, site or f"{listed.origin}/")

    from blink.check.checker import Checker
    from blink.model.relaunch import RelaunchResult
    from blink.runs.checker import run_with_checker
    from blink.runs.relaunch import check_relaunch

    async def check(checker: Checker) -> RelaunchResult:
        with live_progress(checker.session.stats):
            return await check_relaunch(checker, listed, split_login(staging)[0], is_trusted=True)

    result = run_with_checker(job, check)
    status = present(relaunch_report(result, traffic), replace(options, all=True, traffic=traffic))
    missing = missing_redirects(result)
    if args.redirects:
        write_redirects(
            by_host(missing), args.host, args.redirects_format or _format_for(args.redirects), args.redirects
        )
    if missing:
        where = f"They are in {args.redirects}." if args.redirects else "--redirects FILE writes them."
        print_note(f"{counted(len(missing), 'redirect is', 'redirects are')} missing or to be corrected. {where}")
    return status


def _read_list(args: argparse.Namespace, site: str, staging: str) -> tuple[AddressList, Job | None]:
    name: str = args.list
    if is_web(name):
        return AddressList(redact(name), sitemaps=[start_url_from(name)]), None
    is_file = os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112 (Path fails on a long name)
    if is_file and not name.endswith(".json"):
        return read_address_list(read_bytes(Path(name), MAX_BYTES), name, site, staging), None
    if not is_file and not os.path.exists(jobs_root_from(args.jobs_root) / f"{name}.job.json"):  # noqa: PTH110
        raise BlinkError(f"there is no file {name}, and no job of that name.")
    job = load_job(name, args.jobs_root)
    with reading(args, job) as db:
        return pages_of_job(job, db), job


def _job(args: argparse.Namespace, own: Job | None, staging: str, site: str) -> Job:
    """Return the settings for the requests. A job's own credentials go only to its own site."""
    args.start_url, args.ignore_robots = staging or site, args.ignore_robots or bool(staging) or None
    config = ScanConfig.from_args(args)
    if own and not staging and not any(getattr(args, key) for key in _CREDENTIALS):
        paces = {"concurrency": args.workers, "requests_per_minute": args.requests_per_minute}
        crawl = {key: value for key, value in paces.items() if value} | (
            {"respect_robots": False} if args.ignore_robots else {}
        )
        overrides = config.options.overrides(own)
        return load_job(args.list, args.jobs_root, overrides | {"crawl": overrides.get("crawl", {}) | crawl})
    return config.job


def _format_for(path: Path) -> str:
    by_name = {"_redirects": "_redirects", ".htaccess": "apache"}.get(path.name)
    return by_name or ("csv" if path.suffix.lower() == ".csv" else "apache" if "apache" in path.name else "nginx")
