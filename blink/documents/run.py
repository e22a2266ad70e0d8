"""A check of files, from the paths to the report."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from blink.documents.checking.findings import FOUND, Result
from blink.documents.checking.local_checker import LocalChecker
from blink.documents.files.disk import Disk
from blink.documents.files.git import TrackedDisk
from blink.documents.files.paths import absolute, extension
from blink.documents.files.walk import File, Top, Unread, find_files
from blink.documents.formats.registry import EXTENSIONS
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document, Publishing, Use
from blink.documents.reading.selection import PathPatterns, Selection
from blink.errors import BlinkError
from blink.links.rules import LinkRules
from blink.links.urls import is_web
from blink.links.verdicts import Finding, Reason, Verdict, by_rule
from blink.model.pages import Source
from blink.model.runs import IncompleteReason, RunStats
from blink.reports.model import RecognisedSite, Report, ReportedLink

LinkTexts = Callable[[Collection[str]], Mapping[str, str]]
WebCheck = Callable[[list[str], RunStats, LinkTexts], Mapping[str, Finding]]

_TURNED_OFF = by_rule(Reason.EXCLUDED, "A comment turns the check off.")
STANDARD_INPUT = "(standard input)"
_MAX_PROBLEMS_NAMED = 10
_MAX_PATHS_IN_TITLE = 3


@dataclass(frozen=True)
class FileCheck:
    """The files that a run checks, and the options for it."""

    paths: Sequence[str]
    publishing: Publishing = field(default_factory=Publishing)
    formats: Collection[str] = tuple(EXTENSIONS)
    exclude: Sequence[str] = ()
    exclude_paths: Sequence[PathPatterns] = ()
    standard_input: bytes | None = None
    only_tracked: bool = False
    changed_since: str | None = None
    for_fixing: bool = False  # follow renames, and find the suggestions that are safe to apply


class FileRun:
    """Reads the documents, checks each link, and makes the report."""

    def __init__(self, check: FileCheck, check_web: WebCheck | None) -> None:
        """With no `check_web`, external links are skipped."""
        self._started = time.monotonic()
        self._check, self._check_web, self._stats = check, check_web, RunStats()
        top = Top.of(check.paths or ["."])
        disk = TrackedDisk(absolute(check.paths[0])) if check.only_tracked and check.paths else Disk()
        self.checkout = Checkout(disk, check.publishing, top)
        self._checker = LocalChecker(self.checkout, check.for_fixing)
        self._rules = LinkRules(external=False, exclude=tuple(map(re.compile, check.exclude)))
        self._sites: list[RecognisedSite] = []
        self.documents = self._read()
        self._results = [self._checker.results(document) for document in self.documents]
        self._stats.notes += self._checker.notes()
        if check.changed_since and self.documents:
            self._keep_what_is_worse(check.changed_since)
        if check.only_tracked:
            self._explain_untracked()
        if check.for_fixing and self.documents:
            self._follow_renames()
        self.uses = self._group()

    def _find(self, problems: list[str]) -> list[File]:
        check, top, disk, unread = self._check, self.checkout.top, self.checkout.disk, Unread(problems, [])
        files = found = find_files(
            check.paths, check.formats, check.publishing.root, top, unread, self.checkout.sites.is_rst
        )
        others = [File(path, top.shown(path), top.folder, top.folder) for path in unread.documents]
        if isinstance(disk, TrackedDisk):
            files, others = ([file for file in each if disk.has(file.path)] for each in (files, others))
        for patterns in check.exclude_paths:
            files, others = map(patterns.remove_from, (files, others))
        if len(files) < len(found):
            self._stats.notes.append(f"Files left out, as excluded or untracked: {len(found) - len(files):,}.")
        if others:
            self._stats.notes.append(_unread_note(others))
        if check.standard_input is not None:
            disk.given[path := f"{top.folder}/{STANDARD_INPUT}"] = check.standard_input
            return [*files, File(path, STANDARD_INPUT, top.folder, top.folder)]
        if not found and not problems:
            why = f". {_unread_note(others)}" if others else ", or .gitignore names each."
            raise BlinkError(f"there is no document to check in {', '.join(check.paths)}{why}")
        return files

    def _read(self) -> list[Document]:
        check, problems, top = self._check, list[str](), self.checkout.top
        files = self._find(problems)
        selection = Selection(self.checkout, files, check.paths)
        documents = selection.documents
        for site, count in selection.sites.items():
            if site.config or check.publishing.generator != "auto":
                self._sites.append(RecognisedSite(site.NAME, top.shown(site.config or site.folder), count))
            if site.settings.problem:
                problems.append(f"{top.shown(site.config)}: {site.settings.problem}")
        if selection.left_out:
            self._stats.notes.append(f"Files left out, as no page of a site shows them: {selection.left_out:,}.")
        for document in documents:
            # As on a site, a locked or damaged PDF gets only a note.
            messages = self._stats.notes if document.format == "pdf" else problems
            messages += (f"{document.file.shown}: {problem}" for problem in document.problems)
        if problems:
            more = f"; and {len(problems) - _MAX_PROBLEMS_NAMED} more" if len(problems) > _MAX_PROBLEMS_NAMED else ""
            self._stats.mark_incomplete(
                IncompleteReason.UNREADABLE_PAGE,
                f"Not all could be read. {'; '.join(problems[:_MAX_PROBLEMS_NAMED])}{more}.",
            )
        self._stats.pages = len(documents)
        return documents

    def _explain_untracked(self) -> None:
        """Say so where a link would work but for a file that git does not track."""
        on_disk = LocalChecker(Checkout(Disk(), self._check.publishing, self.checkout.top))
        for document, results in zip(self.documents, self._results, strict=True):
            for key, result in results.items():
                if result.finding and result.finding.reason is Reason.MISSING_FILE and key in document.links:
                    there = on_disk.check(document, key)
                    if there and there.path:
                        message = f"git does not track {self.checkout.top.shown(there.path)}. Add it with `git add`."
                        results[key] = Result(result.name, replace(result.finding, message=message, suggestion=None))

    def _keep_what_is_worse(self, ref: str) -> None:
        from blink.documents.checking.changes import Changes

        changes = Changes(self.checkout, self.documents[0].file.start, ref)
        dropped = sum(map(changes.keep_what_is_worse, self.documents, self._results))
        for document in self.documents:
            document.turned_off = {}
        self._stats.notes.append(f"Links left out, as they are no worse than at {ref}: {dropped:,}.")

    def _follow_renames(self) -> None:
        from blink.documents.fixing.renames import Renames

        lost = [
            (document, results, key)
            for document, results in zip(self.documents, self._results, strict=True)
            for key, result in results.items()
            if result.severity and not result.path and key in document.links
        ]
        if lost:
            renames = Renames(self.checkout, self._checker, self.documents[0].file.start)
            for document, results, key in lost:
                results[key] = renames.follow(document, key, results[key])

    def _group(self) -> dict[Result, list[Use]]:
        """Group the links of all documents by their result, and check those that lead to the web."""
        on_web: dict[str, list[Use]] = defaultdict(list)
        shared: dict[int, tuple[Result, list[Use]]] = {}  # by identity, which is far quicker to hash
        for document, results in zip(self.documents, self._results, strict=True):
            for key, href in document.links.items():
                result = results.get(key)
                if result is None or result.finding is None:
                    on_web[result.name if result else key].append((document, key))
                    continue
                if result.finding is not FOUND or self._rules.exclude:
                    result = self._by_rule(result, key, href)
                if entry := shared.get(id(result)):
                    entry[1].append((document, key))
                else:
                    shared[id(result)] = result, [(document, key)]
        uses: dict[Result, list[Use]] = defaultdict(list)
        for result, found_in in shared.values():
            uses[result] += found_in
        self._add_web_links(uses, on_web)
        self._add_turned_off(uses)
        return uses

    def _add_web_links(self, uses: dict[Result, list[Use]], on_web: dict[str, list[Use]]) -> None:
        def texts_of(links: Collection[str]) -> dict[str, str]:
            self._find_positions([on_web[url][:1] for url in links])
            return {url: _sources(*on_web[url][0])[0].text for url in links}

        urls = list(filter(is_web, on_web))
        findings = self._check_web(urls, self._stats, texts_of) if urls and self._check_web else {}
        for url, found_in in on_web.items():
            skip = None if url in findings else self._rules.skip(url)  # with external links off, one rule applies
            uses[Result(url, skip.finding if skip else findings[url])] += found_in

    def _add_turned_off(self, uses: dict[Result, list[Use]]) -> None:
        """Add as skipped the links that a comment turns off, unless they are checked somewhere else."""
        if not any(document.turned_off for document in self.documents):
            return
        checked = {key for document in self.documents for key in document.links}
        for document in self.documents:
            for key in document.turned_off.keys() - checked:
                uses[Result(key if is_web(key) else document.turned_off[key].href, _TURNED_OFF)].append((document, key))

    def _by_rule(self, result: Result, key: str, href: str) -> Result:
        for pattern in self._rules.exclude:
            names = (result.name, f"/{result.name}", href, key if "file:" in pattern.pattern else href)
            if any(map(pattern.search, names)):
                return Result(result.name, by_rule(Reason.EXCLUDED, f"exclude:{pattern.pattern}"))
        if result.finding and result.finding.reason is Reason.UNKNOWN_SITE and not self._check_web:
            return Result(result.name, by_rule(Reason.EXTERNAL))
        return result

    def report(self, lists_all: bool, max_sources: int) -> Report:
        links, counts = [], Counter[str]()
        findings = [(result.name, result.finding, uses) for result, uses in self.uses.items() if result.finding]
        self._find_positions([uses[:max_sources] for _, finding, uses in findings if lists_all or finding.noteworthy])
        for name, finding, uses in findings:
            counts[finding.verdict.value] += 1
            if lists_all or finding.verdict is not Verdict.OK or finding.warnings:
                sources = [source for use in uses[:max_sources] for source in _sources(*use)]
                count = sum(len(document.positions.get(key, ())) or 1 for document, key in uses)
                is_local = finding.stage == "file" or not re.match(r"[a-zA-Z][\w+.-]*:", name)
                is_internal = is_local and finding.reason not in (Reason.EXTERNAL, Reason.UNKNOWN_SITE)
                files = [document.file.shown for document, _ in uses]
                links.append(ReportedLink(name, finding, is_internal, count, sources, is_local=is_local, pages=files))
        stats = self._stats
        stats.links, stats.link_instances = len(self.uses), sum(map(len, self.uses.values()))
        subject = (
            " ".join(self._check.paths) if len(self._check.paths) <= _MAX_PATHS_IN_TITLE else f"{stats.pages:,} files"
        )
        seconds = time.monotonic() - self._started
        return Report(
            subject or STANDARD_INPUT, stats, dict(counts), links, seconds, page_noun="file", sites=self._sites
        )

    def _find_positions(self, listed: list[list[Use]]) -> None:
        wanted: dict[str, tuple[Document, list[str]]] = {}
        for document, key in (use for uses in listed for use in uses):
            if key not in document.positions and key in document.links:
                wanted.setdefault(document.file.path, (document, []))[1].append(key)
        self.checkout.add_positions(list(wanted.values()))


def _unread_note(files: list[File]) -> str:
    kinds = ", ".join(sorted({extension(file.path) for file in files}))
    return (
        f"Documents not read, as blink does not know their format ({kinds}): {len(files):,}, such as {files[0].shown}. "
        "Name one that is text to check its web addresses."
    )


def _sources(document: Document, key: str) -> list[Source]:
    if key not in document.links:
        return [document.turned_off[key]]
    return document.positions.get(key) or [Source(document.file.shown, None, document.links[key], "", "")]
