"""`blink files`."""

import argparse
import gc
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from blink.cli.check_options import REPOSITORY_CONFIG, CheckOptions, add_check_options, find_in_repository
from blink.cli.files_salted import Salted, add_salted_options
from blink.cli.option_table import DOCUMENT_OPTIONS
from blink.cli.report_options import ReportOptions, add_report_options, add_sources_option, present
from blink.compat.lychee import CONFIG_NAME, IGNORE_NAME, LycheeFiles, read_lychee_files
from blink.documents.files.disk import MAX_BYTES
from blink.documents.files.paths import absolute
from blink.documents.files.walk import expanded
from blink.documents.formats.slugs import SLUG_RULES
from blink.documents.reading.document import Publishing
from blink.documents.reading.selection import PathPatterns
from blink.documents.run import FileCheck, FileRun, LinkTexts
from blink.errors import BlinkError
from blink.job.start_url import start_url_from
from blink.links.redact import redact
from blink.links.urls import is_web, origin_of, path_of
from blink.links.verdicts import Finding
from blink.model.runs import RunStats
from blink.options import Option, add_options
from blink.reports.wording import counted, printable
from blink.util.system import IS_POSIX


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files, folders to walk, patterns, or - for standard input (default: this folder)",
    )
    group = add_options(parser, "documents", DOCUMENT_OPTIONS)
    group.add_argument(
        "--slugs", choices=SLUG_RULES, type=str.lower, default="github", help="whose rules make anchors of headings"
    )
    group.add_argument("--tracked", action="store_true", help="take the files that git does not track for absent")
    group.add_argument("--changed-since", metavar="REF", help="report only what was added or broken since this git ref")
    group.add_argument("--fix", action="store_true", help="rewrite the links that moved, or are plainly misspelt")
    group.add_argument(
        "--dry-run",
        action="store_true",
        help="with --fix: change nothing, and print a patch, which shows secrets if piped",
    )
    add_sources_option(parser)
    add_check_options(parser, default_name=f"{REPOSITORY_CONFIG} at or above this folder")
    add_report_options(parser, traffic=False)
    add_salted_options(parser)
    lychee = Option("lychee_config", "--lychee-config", "FILE", f"default: {CONFIG_NAME}, if there is one; '' is none")
    add_options(parser, "as in lychee", [lychee])
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(50_000)  # a run makes many small objects, and keeps nearly all of them
    salted = Salted.from_args(args)
    salted.fill_in(args)
    options, report_options = CheckOptions.from_args(args, for_files=True), ReportOptions.from_args(args)
    options, report_options = salted.checking(options), salted.reporting(args, report_options)
    lychee_folder, lychee = _lychee_files(args)
    options = _with_defaults(options, lychee)
    external = options.given.get("allow_external", True)
    if args.dry_run and not args.fix:
        raise BlinkError("--dry-run needs --fix.")
    if report_options.output and any(report_options.output.resolve() == Path(path).resolve() for path in args.paths):
        raise BlinkError(f"--output: {report_options.output} is an input of this run. Name another file.")

    known: dict[str, Finding] = {}

    def check_web(urls: list[str], stats: RunStats, link_texts: LinkTexts) -> Mapping[str, Finding]:
        from blink.cli.progress import live_progress
        from blink.spiders.runner import check_urls

        with live_progress(stats):
            known.update(check_urls(salted.job(options), urls, options.cache_path, stats, link_texts))
        return known

    check = _file_check(args, options, salted)
    if lychee.exclude_paths:
        check = replace(
            check,
            exclude_paths=[*check.exclude_paths, PathPatterns(absolute(lychee_folder), lychee.exclude_paths, True)],
        )
    checked, notes = FileRun(check, check_web if external else None), list[str]()
    if args.fix:
        notes, has_fixed_local_links = _fix(checked, args.dry_run)
        if has_fixed_local_links:
            # The report and the exit status are of the files as they are now. The web is not requested twice.
            checked = FileRun(
                check, (lambda urls, *_: {url: known.get(url, Finding()) for url in urls}) if external else None
            )
    report = checked.report(report_options.all, report_options.max_sources)
    salted.show_published_paths(report, args.paths, checked.checkout.top.folder)
    report.stats.notes += lychee.notes + notes
    with redirect_stdout(sys.stderr if args.dry_run else sys.stdout):  # a dry run's standard output is the patch
        return present(report, report_options)


def _lychee_files(args: argparse.Namespace) -> tuple[Path, LycheeFiles]:
    """Return the folder of lychee's files, and what they hold."""
    if args.lychee_config:
        return Path(), read_lychee_files(Path(), Path(args.lychee_config))
    found = None if "" in (args.lychee_config, args.config) else find_in_repository(CONFIG_NAME, IGNORE_NAME)
    return (found.parent, read_lychee_files(found.parent)) if found else (Path(), LycheeFiles())


def _with_defaults(options: CheckOptions, lychee: LycheeFiles) -> CheckOptions:
    given = {**lychee.options, **options.given}
    given["exclude"] = [*given.get("exclude", ()), *lychee.exclude]
    given["hosts"] = [*given.get("hosts", ()), *lychee.hosts]
    if not IS_POSIX:  # Playwright cannot start on the event loop that Scrapy needs there
        given["render"] = "never"
    return replace(options, given=given)


def _file_check(args: argparse.Namespace, options: CheckOptions, salted: Salted) -> FileCheck:
    given, root = options.given, options.path("root")
    if root and not root.is_dir():
        raise BlinkError(f"--root: there is no folder {root}.")
    site_url = _as_folder(given["site_url"]) if given.get("site_url") else None
    patterns = PathPatterns(absolute(options.folders.get("exclude_paths", ".")), given.get("exclude_paths", ()))
    return FileCheck(
        expanded([path for path in args.paths if path != "-"]),
        Publishing(args.slugs, site_url, given.get("generator", "auto"), str(root) if root else None),
        salted.formats,
        exclude=given.get("exclude", ()),
        exclude_paths=[patterns] if patterns.patterns else [],
        standard_input=_standard_input(args.fix) if "-" in args.paths else None,
        only_tracked=args.tracked,
        changed_since=args.changed_since,
        for_fixing=args.fix,
    )


def _standard_input(for_fixing: bool) -> bytes:
    if for_fixing:
        raise BlinkError("--fix cannot rewrite standard input. Name a file.")
    content = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
    if len(content) > MAX_BYTES:
        raise BlinkError(f"standard input is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    return content


def _as_folder(typed: str) -> str:
    url = start_url_from(typed)
    return f"{origin_of(url)}{path_of(url).rstrip('/')}/"


def _fix(checked: FileRun, dry_run: bool) -> tuple[list[str], bool]:
    """Rewrite the files. Return the notes for the report, and whether a local link has changed."""
    from blink.documents.fixing.edits import plan_edits

    fixed: list[str] = []
    files = 0
    notes = []
    for edit in plan_edits(checked.uses, checked.checkout):
        if edit.after == edit.before:
            continue
        if dry_run:
            sys.stdout.buffer.write(_for_the_screen(edit.diff()) if sys.stdout.isatty() else edit.diff())
        else:
            try:
                edit.save()
            except OSError as error:
                notes.append(f"{edit.document.file.shown} could not be rewritten: {error.strerror}.")
                continue
        fixed += edit.fixed
        files += 1
    verb = "would rewrite" if dry_run else "rewrote"
    notes.append(f"--fix {verb} {counted(len(fixed), 'link')} in {counted(files, 'file')}.")
    return notes, not dry_run and not all(map(is_web, fixed))


def _for_the_screen(diff: bytes) -> bytes:
    return "".join(f"{printable(line)}\n" for line in redact(diff.decode(errors="replace")).splitlines()).encode()
