"""Tell once of the site's pages that have moved, and whose old addresses do not lead to them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from blink.alerts.destinations import job_page
from blink.alerts.notifications import JobNotification
from blink.alerts.publishing import publish
from blink.job.model import Job
from blink.links.rewrites import Rewrite, split_address
from blink.links.urls import path_of
from blink.model.moves import Move
from blink.reports.redirects import site_redirects
from blink.reports.wording import counted, printable
from blink.store.db.job_db import JobDb
from blink.store.queries.snapshots import SiteState
from blink.store.state.moves import save_moves, stored_moves

_MAX_LINES = 8
_MAX_PAIRS = 100

_Section = tuple[tuple[str, ...], tuple[str, ...]]  # the segments of its old and of its new address


def announce_moves(job: Job, db: JobDb) -> list[str]:
    """Queue a notice for each section that has newly moved, and one for all other pages. Return a line for each."""
    new = [move for move in site_redirects(SiteState(db)).missing if not move.announced]
    stored = stored_moves(db, among=[move.source for move in new])
    save_moves(db, [move._replace(announced=True) for move in stored.values()])
    lines = []
    for section, moves in _by_section(new, job.notifications.max_blinks_per_run).items():
        publish(job, db, notice := _notice(job, section, moves))
        export = f"blink export redirects {job.meta.job_id}"
        lines.append(printable(f"Moved: {notice.headline}, such as {_line(moves[0])}. `{export}` writes the rules."))
    return lines


def _by_section(moves: Sequence[Move], max_sections: int) -> dict[_Section | None, list[Move]]:
    """Group moves by the highest pair of folders that they went between."""
    rewrites = (Rewrite.between(move.source, move.target or "") for move in moves)
    folders = {(rewrite.old, rewrite.new) for rewrite in rewrites if rewrite.old != rewrite.new}

    def section_of(move: Move) -> _Section | None:
        old, new = split_address(move.source)[0], split_address(move.target or "")[0]
        above = ((old[: i + 1], new[: j + 1]) for i in range(len(old)) for j in range(len(new)))
        return next((pair for pair in above if pair in folders), None)

    sections = list(map(section_of, moves))
    largest = Counter(filter(None, sections)).most_common(max_sections)
    kept, groups = {section for section, count in largest if count > 1}, defaultdict(list)
    for move, section in zip(moves, sections, strict=True):
        groups[section if section in kept else None].append(move)
    return groups


def _line(move: Move) -> str:
    return f"{move.source} to {move.target}"


def _notice(job: Job, section: _Section | None, moves: Sequence[Move]) -> JobNotification:
    old, new = (f"{'/'.join(segments)}/" for segments in section) if section else (None, None)
    between = f" from {path_of(old)} to {path_of(new)}" if old and new else ""
    lines = list(map(_line, moves[:_MAX_LINES]))
    if more := len(moves[_MAX_LINES:]):
        lines.append(f"and {more:,} more")
    rules = job_page(job, "/redirects") or f"blink export redirects {job.meta.job_id}"
    lines.append(f"Bookmarks and search engines still use the old addresses. To redirect them: {rules}")
    pairs = [{name: getattr(move, name) for name in ("source", "target", "confidence")} for move in moves[:_MAX_PAIRS]]
    headline = f"{counted(len(moves), 'page')} moved{between} with no redirect"
    facts = {"count": len(moves), "old_folder": old, "new_folder": new, "pages": pairs}
    return JobNotification("pages.moved", headline, "\n".join(lines), facts)
