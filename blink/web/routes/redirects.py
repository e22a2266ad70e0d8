"""The redirects for the site's old addresses, and what people decide about them."""

from collections.abc import Mapping, Sequence
from typing import Any

from blink.errors import BlinkError, Refusal
from blink.links.urls import netloc_of
from blink.reports.redirect_rules import REDIRECT_FORMATS, Redirect, by_host
from blink.reports.redirects import SiteRedirects, rules_for, site_redirects
from blink.reports.wording import counted
from blink.runs.moves.decisions import accept_guesses, drop_pairs, set_pair
from blink.store.queries.snapshots import SiteState
from blink.store.server.users import Role
from blink.store.state.site import Site
from blink.util.folding import fold_url
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.paging import paged
from blink.web.params import NoRunYet, search_text
from blink.web.routing import CSV, TEXT, Response, Routes, as_download, redirect

routes = Routes()

_PAGE = "/dashboard/results/<job_id>/redirects"


@routes.get(_PAGE, Role.WATCHER)
def redirects(ctx: RequestContext) -> Response:
    site, found = _redirects(ctx)
    lists, search = found._asdict(), fold_url(search_text(ctx))
    first = next((name for name, moves in lists.items() if moves), "pairs")
    show = ctx.query["show"] if ctx.query.get("show") in lists else first
    shown = [move for move in lists[show] if search in fold_url(f"{move.source} {move.target or ''}")]
    hosts = by_host(rules_for(found.pairs))
    host = ctx.query.get("host") or next(iter(hosts), "")
    if show == "pairs":
        shown = [move for move in shown if netloc_of(move.source) == host]
    unfit = {each.label: sum(not each.fits(rule) for rule in hosts.get(host, ())) for each in REDIRECT_FORMATS.values()}
    listing: dict[str, Any] = {"found": found, "show": show, "hosts": hosts, "host": host, "unfit": unfit}
    return ctx.page("redirects.html", site=site, paging=paged(ctx, shown), formats=REDIRECT_FORMATS, **listing)


@routes.get(f"{_PAGE}/download", Role.WATCHER)
def redirects_as_file(ctx: RequestContext) -> Response:
    return redirects_download(ctx, by_host(rules_for(_redirects(ctx)[1].pairs)))


def redirects_download(ctx: RequestContext, hosts: Mapping[str, Sequence[Redirect]]) -> Response:
    """Return the redirects of the host, and in the format, that the query names."""
    name = ctx.query.get("format", "nginx")
    if not (chosen := REDIRECT_FORMATS.get(name)):
        raise Refusal(400, "invalid_format", f"The format is one of {', '.join(REDIRECT_FORMATS)}.")
    # A browser would add .txt to the name of a text file that has no extension.
    content_type = {"csv": CSV, "_redirects": "application/octet-stream"}.get(name, TEXT)
    rules = hosts.get(ctx.query.get("host") or next(iter(hosts), ""), [])
    return as_download(chosen.write(rules), chosen.file_name, content_type)


@routes.post(_PAGE, Role.SOLVER)
def decide(ctx: RequestContext) -> Response:
    """Apply `action`, which is `set`, `accept` or `drop`, to the redirect of `source`."""
    action, source, target = (ctx.form.get(name, "").replace("\0", "") for name in ("action", "source", "target"))
    if action not in ("set", "accept", "drop"):
        raise Refusal(400, "invalid_action", "The action is one of set, accept, drop.")
    _redirects(ctx)
    try:
        with ctx.store.write() as db:
            if action == "set":
                moves = [set_pair(ctx.job, db, source, target, ctx.actor.name)]
            else:
                moves = (accept_guesses if action == "accept" else drop_pairs)(ctx.job, db, [source], ctx.actor.name)
    except BlinkError as error:
        ctx.flash(Flash(f"Nothing was saved: {error}", "bad"))
    else:
        done = "Dropped" if action == "drop" else "Saved"
        ctx.flash(Flash(f"{done} {counted(len(moves), 'redirect')}. Download the file again for your server.", "good"))
    return redirect(ctx.local_target(ctx.form.get("next", ""), f"/dashboard/results/{ctx.job.meta.job_id}/redirects"))


def _redirects(ctx: RequestContext) -> tuple[Site, SiteRedirects]:
    with ctx.read() as db:
        if not (site := (state := SiteState(db)).site):
            raise NoRunYet
        return site, site_redirects(state)
