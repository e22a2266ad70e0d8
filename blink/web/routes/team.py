"""Set the name and the logo that head every site's report."""

import threading
from hashlib import sha256

from blink.errors import BlinkError
from blink.job.merge import merge
from blink.reports.periodic.team import MAX_LOGO_BYTES, Team, logo_from, read_team, save_team
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.routing import MAX_BODY_BYTES, Access, Response, Routes, redirect
from blink.web.settings_form import shown_in

routes = Routes()

_PAGE = "/dashboard/admin/team"
_MAX_NAME = 100
_saving = threading.Lock()


def _saved(ctx: RequestContext) -> Team:
    ctx.viewer.must_administer()
    return read_team(ctx.server.options.jobs_root)


def _shown(team: Team) -> dict[str, str]:
    return {"name": team.name, "logo": team.logo and sha256(team.logo.encode()).hexdigest()[:16]}


def _page(ctx: RequestContext, name: str | None, mistakes: dict[str, str], status: int = 200) -> Response:
    team = _saved(ctx)
    shown = {"team": team if name is None else team._replace(name=name), "saved": _shown(team)}
    return ctx.page("team.html", status, mistakes=mistakes, max_bytes=MAX_LOGO_BYTES, **shown)


@routes.get(_PAGE, Access.GLOBAL_ADMIN)
def team_page(ctx: RequestContext) -> Response:
    return _page(ctx, None, {})


@routes.post(_PAGE, Access.GLOBAL_ADMIN, MAX_LOGO_BYTES + MAX_BODY_BYTES)
def save(ctx: RequestContext) -> Response:
    with _saving:
        team, mistakes = _saved(ctx), {}
        seen, typed = shown_in(ctx, _shown(team)), Team(" ".join(ctx.form.get("name", "").split())[:_MAX_NAME])
        if upload := ctx.files.get("logo"):
            try:
                typed = typed._replace(logo=logo_from(upload.read()))
            except BlinkError as error:
                mistakes["logo"] = str(error)
        wanted = _shown(typed) if typed.logo or "remove_logo" in ctx.form else {"name": typed.name}
        changes, clashes = merge(seen, wanted, _shown(team))
        clashed = {"name": f"changed this to “{team.name}”", "logo": "changed the logo"}
        mistakes |= {key: f"Someone else has {clashed[key]} meanwhile. Save again to keep yours." for key in clashes}
        if mistakes:
            return _page(ctx, changes.get("name"), mistakes, 409 if clashes else 400)
        save_team(ctx.server.options.jobs_root, team._replace(**{key: getattr(typed, key) for key in changes}))
    ctx.flash(Flash("Saved."))
    return redirect(ctx.url(_PAGE))
